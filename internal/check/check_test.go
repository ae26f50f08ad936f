package check_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton.example/baton/internal/check"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

func review(text string, inForce ...*compile.Unit) check.Report {
	return check.Files(spec.Limits{}, func([]*spec.Document) []*compile.Unit { return inForce }, spec.File{Name: "f", Text: []byte(text)})
}

func stored(text string) *compile.Unit {
	docs, _ := spec.Parse(spec.Limits{}, spec.File{Name: "stored", Text: []byte(text)})
	unit, _ := compile.Restore(docs[0], 1, 1)
	return unit
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var wanted = regexp.MustCompile(`# want (.*)`)

// A fixture marks each line that must have a finding with "# want SEVERITY CODE". No other line may have one.
func TestFixtures(t *testing.T) {
	files, err := registry.ReadDir("testdata")
	if err != nil || len(files) == 0 {
		t.Fatal(len(files), err)
	}
	manual := read(t, "../../docs/check.md")
	for _, file := range files {
		t.Run(file.Name, func(t *testing.T) {
			var want []string
			for i, line := range strings.Split(string(file.Text), "\n") {
				if m := wanted.FindStringSubmatch(line); m != nil {
					want = append(want, fmt.Sprint(i+1, " ", m[1]))
				}
			}
			for _, text := range []string{string(file.Text), "\ufeff" + strings.ReplaceAll(string(file.Text), "\n", "\r\n")} {
				var got []string
				report := review(text)
				for _, f := range report.Findings {
					got = append(got, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Code))
					if f.Fix == "" || f.Name == "" || !strings.Contains(manual, "`"+f.Code+"`") {
						t.Errorf("%+v lacks a fix, a definition, or a line in the manual", f)
					}
				}
				if !slices.Equal(got, want) {
					t.Fatalf("got  %q\nwant %q\n%v", got, want, report.Findings)
				}
				if _, err := compile.Sources(text); (err != nil) != (report.Errors > 0) {
					t.Errorf("the check finds %d errors, but a save says: %v", report.Errors, err)
				}
			}
		})
	}
}

func TestExamplesHaveNoFindings(t *testing.T) {
	for _, dir := range []string{"shop", "pipeline", "quickstart"} {
		files, err := registry.ReadDir("../../examples/" + dir)
		if report := check.Files(spec.Limits{}, nil, files...); err != nil || len(report.Documents) == 0 || len(report.Findings) > 0 {
			t.Errorf("%s: %v %v", dir, err, report.Findings)
		}
	}
}

func TestFindingsNameTheirPlace(t *testing.T) {
	var got []check.Place
	for _, f := range review(`kind: machine
name: m
states:
  outer:
    initial: a
    states:
      a: {sla: soon}
transitions:
  - {from: start, event: x, to: nowhere}
  - from: a
    event: y
    steps:
      - id: p
        parallel: {b: [{id: inner, do: log, with: {message: "${oops}"}}]}
        next: gone
retain: never
---
kind: [
`).Findings {
		got = append(got, f.Place)
	}
	at := func(step, state string, row int) check.Place {
		return check.Place{Kind: "machine", Name: "m", Step: step, State: state, Row: row}
	}
	if want := []check.Place{at("", "a", 0), at("", "", 1), at("inner", "", 2), at("p", "", 2), at("", "", 0), {}}; !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestAHyphenInAStepsID(t *testing.T) {
	for id, read := range map[string]string{"a-b": "steps.a-b.status", "a-1": "steps.a-1", "get-data": "steps.get-data"} {
		findings := review(fmt.Sprintf("{kind: flow, name: f, steps: [{id: %s, set: {x: 1}}], output: '${%s}'}", id, read)).Findings
		if len(findings) != 1 || !strings.Contains(findings[0].Fix, `steps["`+id+`"]`) {
			t.Errorf("%s: %v", read, findings)
		}
	}
}

func TestAStoredVersionIsSparedTheProofs(t *testing.T) {
	for _, name := range []string{"step-not-run", "endless-loop", "input-type", "var-type", "call-guard", "layout"} {
		docs, _ := spec.Parse(spec.Limits{}, spec.File{Text: []byte(read(t, "testdata/"+name+".yaml"))})
		var units []*compile.Unit
		for _, doc := range docs {
			unit, problems := compile.Restore(doc, 1, 1)
			if units = append(units, unit); len(problems) > 0 {
				t.Errorf("%s does not load: %v", doc.Name, problems)
			}
		}
		if report := review("{kind: flow, name: unrelated}", units...); len(units) == 0 || len(report.Findings) > 0 {
			t.Errorf("%s is held against another save: %v", name, report.Findings)
		}
	}
}

func TestAVarIsHeldAgainstItsUsesWhicheverIsSaved(t *testing.T) {
	const flow = "{kind: flow, name: f, steps: [{id: a, if: 3 > vars.max, sleep: '${vars.grace}'}]}"
	const right, wrong = "{kind: vars, name: v, values: {max: 2, grace: 8s}}", "{kind: vars, name: v, values: {max: '2', grace: 8}}"
	for _, report := range []check.Report{review(wrong, stored(right), stored(flow)), review(flow, stored(wrong))} {
		if f := report.Findings; report.Errors != 2 || !strings.Contains(f[0].Fix, "without quotes") || !strings.Contains(f[1].Message, "8s") {
			t.Errorf("got %v", f)
		}
	}
	if report := review(right, stored(wrong), stored(flow)); len(report.Findings) > 0 {
		t.Errorf("the correction is refused: %v", report.Findings)
	}
}

func TestAGuardIsHeldAgainstACallWhicheverIsSaved(t *testing.T) {
	const caller, guarded = "{kind: flow, name: f, steps: [{id: a, call: refund}]}", "{kind: flow, name: refund, key: payload.id, overlap: skip}"
	for name, report := range map[string]check.Report{"f": review(caller, stored(guarded)), "refund": review(guarded, stored(caller))} {
		if f := report.Findings; report.Errors != 1 || f[0].Name != name || !strings.Contains(f[0].Message, "overlap") || !strings.Contains(f[0].Fix, "emit") {
			t.Errorf("saving %s: %v", name, f)
		}
	}
}
