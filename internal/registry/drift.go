package registry

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// maxDrift bounds the lines of DirDrift.
const maxDrift = 20

// listing has the Hash of each document in the directory.
type listing map[Ref]string

// DirDrift says where the definitions in force are not those of the directory. It
// is empty while the directory is refused, since DirError then explains.
func (r *Registry) DirDrift() (lines []string) {
	listed, s := r.listed.Load(), r.state.Load()
	if listed == nil || r.DirError() != nil {
		return nil
	}
	for _, e := range s.leftBehind(*listed) {
		lines = append(lines, fmt.Sprintf("%s is in no file any more, and stays in force until it is deleted", e.Ref()))
	}
	for ref, hash := range *listed {
		e, newest := s.entries[ref], s.newest().entries[ref]
		switch {
		case e == nil || e.Hash == hash || newest.Hash == hash:
		case e.Deleted:
			lines = append(lines, fmt.Sprintf("%s has a file, but %s deleted it at %s", ref, spec.Quote(e.By), e.At))
		default:
			lines = append(lines, fmt.Sprintf("%s differs from its file: %s saved version %d at %s", ref, spec.Quote(e.By), e.Version, e.At))
		}
	}
	if slices.Sort(lines); len(lines) > maxDrift {
		lines = append(lines[:maxDrift], fmt.Sprintf("and %d more", len(lines)-maxDrift))
	}
	return lines
}

// leftBehind returns the versions in force that came from the directory, and are no longer in it.
func (s *state) leftBehind(listed listing) (left []*entry) {
	for ref, e := range s.entries {
		if e.By == dirAuthor && !e.Deleted && listed[ref] == "" {
			left = append(left, e)
		}
	}
	return left
}

// checkRenames refuses a new document with the very triggers of one that is left
// behind. That is a rename, and under both names all its work would be done twice.
func (s *state) checkRenames(docs []*spec.Document, left []*entry) error {
	old := map[string]Ref{}
	for _, e := range left {
		if on := triggersOf(e.unit); on != "" {
			old[on] = e.Ref()
		}
	}
	if len(old) == 0 {
		return nil
	}
	units, _ := compile.Replace(nil, slices.DeleteFunc(slices.Clone(docs), func(doc *spec.Document) bool {
		e := s.entries[refOf(doc)]
		return e != nil && !e.Deleted
	}))
	var problems spec.Problems
	for _, unit := range units {
		if ref, renamed := old[triggersOf(unit)]; renamed {
			problems.Add(unit.Pos(), "renamed", fmt.Sprintf("%s has the same triggers and is still in force, though it is in no file, so both would run", ref),
				fmt.Sprintf("add {kind: %s, name: %s, enabled: false%s} to the directory, and delete it afterwards", ref.Kind, spec.Quote(ref.Name), leastBody[ref.Kind]))
		}
	}
	return problems.Err()
}

// leastBody is what a document needs beside its name.
var leastBody = map[string]string{"notification": ", body: none, channels: [inbox]"}

// triggersOf spells what starts a unit's runs. It is "" if nothing does.
func triggersOf(unit *compile.Unit) string {
	flow, _ := unit.Program.(*program.Flow)
	if n, ok := unit.Program.(*program.Notification); ok && !unit.Broken {
		flow = n.Levels[0]
	}
	if flow == nil || unit.Broken || !flow.Enabled || len(flow.Triggers)+len(flow.Crons) == 0 {
		return ""
	}
	var on []string
	for _, t := range flow.Triggers {
		text := t.Pattern
		if t.When != nil {
			text += " when " + t.When.Source()
		}
		on = append(on, text)
	}
	for _, cron := range flow.Crons {
		on = append(on, cron.Text)
	}
	slices.Sort(on)
	return unit.Kind + "\n" + strings.Join(on, "\n")
}

// explainLeft rewrites the hint of each problem that cites a version left behind, which the directory's owner believes gone.
func explainLeft(problems spec.Problems, left []*entry) {
	for i, p := range problems {
		cited := slices.IndexFunc(left, func(e *entry) bool { return strings.Contains(p.String(), e.label()+":") })
		if cited >= 0 {
			problems[i].Hint = fmt.Sprintf("%s is in no file but still in force: put it back, emptied if need be (vars take values: {}), and delete it afterwards", left[cited].Ref())
		}
	}
}
