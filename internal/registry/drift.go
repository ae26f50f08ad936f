package registry

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/spec"
)

// maxDrift bounds the lines that tell of drift.
const maxDrift = 20

// listing has the Hash of each document in the directory, and of each that it has ever given.
type listing struct{ files, given map[Ref]string }

// DirDrift says where the definitions in force are not those of the directory. It
// is empty while the directory is refused, since DirError then explains.
func (r *Registry) DirDrift() []string {
	listed, s := r.listed.Load(), r.state.Load()
	if listed == nil || r.DirError() != nil {
		return nil
	}
	lines := s.overruled(listed.files)
	for _, e := range s.leftBehind(listed) {
		if e.Hash == listed.given[e.Ref()] { // Whoever has saved it since means to keep it.
			lines = append(lines, fmt.Sprintf("%s is in no file any more, and stays in force until it is deleted", e.Ref()))
		}
	}
	return few(lines)
}

func few(lines []string) []string {
	if slices.Sort(lines); len(lines) > maxDrift {
		return append(lines[:maxDrift], fmt.Sprintf("and %d more", len(lines)-maxDrift))
	}
	return lines
}

// overruled has a line for each of the directory's documents that is not the one in force.
func (s *state) overruled(hashes map[Ref]string) (lines []string) {
	for ref, hash := range hashes {
		switch e := s.entries[ref]; {
		case e == nil || e.Hash == hash || s.newest().entries[ref].Hash == hash:
		case e.Deleted:
			lines = append(lines, fmt.Sprintf("%s has a file, but %s deleted it at %s", ref, spec.Quote(e.By), e.At))
		default:
			lines = append(lines, fmt.Sprintf("%s differs from its file: %s saved version %d at %s", ref, spec.Quote(e.By), e.Version, e.At))
		}
	}
	return lines
}

// leftBehind returns the definitions in force that the directory once gave, and no longer has.
func (s *state) leftBehind(listed *listing) (left []*entry) {
	for ref := range listed.given {
		if e := s.entries[ref]; e != nil && !e.Deleted && listed.files[ref] == "" {
			left = append(left, e)
		}
	}
	return left
}

// explainDrift tells of the drift that may have caused a directory's problems, since its files alone do not show it.
func (s *state) explainDrift(problems spec.Problems, listed *listing) error {
	left := s.leftBehind(listed)
	for i, p := range problems {
		cited := slices.IndexFunc(left, func(e *entry) bool { return strings.Contains(p.String(), e.label()+":") })
		if cited >= 0 {
			problems[i].Hint = fmt.Sprintf("%s is in no file but still in force: put it back, emptied if need be (vars take values: {}), and delete it afterwards", left[cited].Ref())
		}
	}
	unedited := map[Ref]string{}
	for ref, hash := range listed.files {
		if hash == listed.given[ref] {
			unedited[ref] = hash
		}
	}
	if lines := few(s.overruled(unedited)); len(lines) > 0 {
		return fmt.Errorf("%w\nThese are passed over until their files are edited again:\n%s", problems, strings.Join(lines, "\n"))
	}
	return problems
}
