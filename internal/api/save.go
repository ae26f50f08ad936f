package api

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
)

// maxCounted is where a dry run stops counting one definition's live runs.
const maxCounted = 100_000

// Saved is the answer to a save.
type Saved struct {
	Revision    int64             `json:"revision"`
	Definitions []SavedDefinition `json:"definitions"`
	DryRun      bool              `json:"dry_run,omitempty" doc:"Nothing was stored."`
}

// SavedDefinition is the version in force for one document of a save.
type SavedDefinition struct {
	Kind    string  `json:"kind"`
	Name    string  `json:"name"`
	Version int64   `json:"version"`
	Changed bool    `json:"changed" doc:"This save made the version."`
	Canary  bool    `json:"canary,omitempty" doc:"Only the canary's keys get the version."`
	Diff    string  `json:"diff,omitempty" doc:"In a dry run, a unified diff from the newest version."`
	Touches []Touch `json:"touches,omitempty" doc:"In a dry run, what the change reaches."`
}

// Touch is a flow, machine or notification that a change reaches.
type Touch struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	LiveRuns int    `json:"live_runs" doc:"Unfinished runs with this name, failed ones too. They keep their version."`
	More     bool   `json:"more,omitempty" doc:"Counting stopped at live_runs."`
	Entities int64  `json:"entities" doc:"A machine's entities. They follow the change at once."`
}

var saveParameters = []*huma.Param{
	{Name: "dry_run", In: "query", Schema: &huma.Schema{Type: huma.TypeBoolean}, Description: "Check and describe the save, and store nothing."},
	{Name: "canary", In: "query", Schema: &huma.Schema{Type: huma.TypeInteger}, Description: "Give the new versions this percentage of keys, from 1 to 100."},
	{
		Name: "base", In: "query", Schema: &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}},
		Description: "The version that was edited, as KIND/NAME@VERSION, or @0 for a new definition. The answer is 409 if there is a later one.",
	},
	{Name: "force", In: "query", Schema: &huma.Schema{Type: huma.TypeBoolean}, Description: "Save even from a stale copy."},
}

var baseForm = regexp.MustCompile(`^([a-z]+)/(.+)@(\d{1,18})$`)

func (s *Server) saveDefinitions(r *http.Request, caller auth.Caller) (any, error) {
	request, err := saveRequestOf(r.URL.RawQuery, caller)
	if err != nil {
		return nil, err
	}
	if request.Files, err = s.readFiles(r); err != nil {
		return nil, err
	}
	saved, err := s.Registry.Save(r.Context(), request)
	if err != nil {
		return nil, hintAtCurl(err, request.Files)
	}
	return s.describeSave(r.Context(), saved, request.DryRun)
}

// saveRequestOf is strict, since a misspelt dry_run or canary must not become a plain save.
func saveRequestOf(rawQuery string, caller auth.Caller) (registry.SaveRequest, error) {
	request := registry.SaveRequest{By: caller.Name, Admin: caller.Role.May(auth.Administer), Bases: map[registry.Ref]int64{}}
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return request, problemf(http.StatusUnprocessableEntity, "the query cannot be read: %v", err)
	}
	for name, values := range query {
		want, ok := "true or false, once", len(values) == 1
		switch name {
		case "dry_run":
			request.DryRun, err = strconv.ParseBool(values[0])
		case "force":
			request.Force, err = strconv.ParseBool(values[0])
		case "canary":
			request.Canary, err = strconv.Atoi(values[0])
			want, ok = "one whole percentage from 1 to 100", ok && 1 <= request.Canary && request.Canary <= 100
		case "base":
			want, ok = "KIND/NAME@VERSION, such as flow/orders@3", readBases(request.Bases, values)
		default:
			return request, problemf(http.StatusUnprocessableEntity, "a save takes dry_run, canary, base and force, but not %s", spec.Quote(name))
		}
		if err != nil || !ok {
			return request, problemf(http.StatusUnprocessableEntity, "%s must be %s", name, want)
		}
	}
	return request, nil
}

func readBases(bases map[registry.Ref]int64, values []string) bool {
	for _, value := range values {
		parts := baseForm.FindStringSubmatch(value)
		if parts == nil {
			return false
		}
		bases[registry.Ref{Kind: parts[1], Name: parts[2]}], _ = strconv.ParseInt(parts[3], 10, 64) // 18 digits fit.
	}
	return true
}

func (s *Server) describeSave(ctx context.Context, saved registry.Saved, dryRun bool) (answer Saved, err error) {
	answer = Saved{Revision: saved.Revision, DryRun: dryRun}
	counted := map[registry.Ref]Touch{}
	for _, o := range saved.Definitions {
		d := SavedDefinition{Kind: o.Kind, Name: o.Name, Version: o.Version, Changed: o.Changed, Canary: o.OnTrial, Diff: o.Diff}
		for _, ref := range o.Touched {
			if _, ok := counted[ref]; !ok {
				if counted[ref], err = s.countTouched(ctx, ref); err != nil {
					return answer, err
				}
			}
			d.Touches = append(d.Touches, counted[ref])
		}
		answer.Definitions = append(answer.Definitions, d)
	}
	return answer, nil
}

func (s *Server) countTouched(ctx context.Context, ref registry.Ref) (Touch, error) {
	live, err := s.Store.CountRuns(ctx, store.RunFilter{Name: ref.Name, Live: true}, maxCounted+1)
	touch := Touch{Kind: ref.Kind, Name: ref.Name, LiveRuns: min(live, maxCounted), More: live > maxCounted}
	if err != nil || ref.Kind != "machine" {
		return touch, err
	}
	states, err := s.Store.Occupancy(ctx, ref.Name)
	for _, n := range states {
		touch.Entities += n
	}
	return touch, err
}
