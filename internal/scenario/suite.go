package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// TestReport is the outcome of some tests.
type TestReport struct {
	Passed   int          `json:"passed"`
	Failed   int          `json:"failed"`
	Tests    []TestResult `json:"tests"`
	Coverage Coverage     `json:"coverage"`
}

// TestResult is the outcome of one test.
type TestResult struct {
	Name    string   `json:"name"`
	File    string   `json:"file"`
	Line    int      `json:"line" doc:"Of the step that failed, or else of the test's name."`
	Seconds float64  `json:"seconds"`
	Failure string   `json:"failure,omitempty" doc:"Absent if the test passed."`
	History []string `json:"history,omitempty" doc:"What had happened when it failed."`
}

// Run plays each test in a world of its own. When ctx ends, the rest fail with its cause.
func Run(ctx context.Context, catalog *program.Catalog, limits core.Limits, tests []*spec.Test) TestReport {
	report, reached := TestReport{Tests: []TestResult{}}, reach{}
	known := lazyVocabulary(catalog)
	for _, test := range tests {
		began := time.Now()
		s := NewStage(ctx, catalog, limits, test)
		s.known = known
		at, err := s.play(test)
		result := TestResult{Name: test.Name.Text, File: at.File, Line: at.Line, Seconds: time.Since(began).Seconds()}
		if err != nil {
			result.Failure, result.History = err.Error(), s.chronicle()
			report.Failed++
		} else {
			report.Passed++
		}
		reached.add(s)
		report.Tests = append(report.Tests, result)
	}
	report.Coverage = reached.of(catalog)
	return report
}

// play takes a test's steps until one fails.
func (s *Stage) play(test *spec.Test) (spec.Pos, error) {
	if err := s.checkMocks(test.Mocks); err != nil {
		return test.Name.Pos(), err
	}
	for _, act := range test.Steps {
		err := s.Take(act)
		if len(s.Unmocked) > 0 {
			call := s.Unmocked[0]
			err = fmt.Errorf("no mock answers the call of step %s in %s: %s %s\nadd one to mocks, such as {step: %[1]s}",
				call.Step, call.Name, call.Action, show(call.With))
		}
		if err = cmp.Or(s.Err, err); err != nil {
			return act.Pos(), err
		}
	}
	if at, err := s.unusedMock(); err != nil {
		return at, err
	}
	return test.Name.Pos(), nil
}

// chronicle tells the latest part of every history, in the order of time.
func (s *Stage) chronicle() []string {
	const shown = 100
	type fact struct {
		at  core.Time
		who string
		*core.Entry
	}
	var facts []fact
	add := func(owner core.ID, who string) {
		for at, e := range history.Pages(s.History(owner)).Entries() {
			facts = append(facts, fact{at, who, e})
		}
	}
	for _, e := range s.Existing() {
		add(e.ID, e.Machine+"/"+e.Key)
	}
	for _, id := range s.Runs {
		add(id, title(s.Run(id))[len("the "):])
	}
	for _, letter := range s.Letters {
		facts = append(facts, fact{letter.ID.Time(), "dead letter", &core.Entry{Outcome: core.Rejected, Note: letter.Reason}})
	}
	slices.SortStableFunc(facts, func(a, b fact) int { return cmp.Compare(a.at, b.at) })
	var lines []string
	if len(facts) > shown {
		lines = append(lines, fmt.Sprintf("(%d earlier entries)", len(facts)-shown))
	}
	for _, f := range facts[max(len(facts)-shown, 0):] {
		what := strings.TrimSpace(history.Place(f.Entry) + " " + f.Outcome.String())
		if f.Move != nil {
			what = strings.TrimSuffix(f.Move.Event+" "+what+" to "+f.Move.To, " to ")
		}
		since := expr.FormatDuration(f.at.Go().Sub(facts[0].at.Go()))
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("+%s  %s: %s  %s", since, f.who, what, cut(cmp.Or(f.Note, string(f.Output), string(f.Input))))))
	}
	return lines
}
