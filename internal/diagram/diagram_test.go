package diagram_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"baton.example/baton/internal/diagram"
	"baton.example/baton/internal/spec"
)

var update = flag.Bool("update", false, "record the documents again; then render them, and look")

func parse(t *testing.T, text []byte) []*spec.Document {
	t.Helper()
	docs, problems := spec.Parse(spec.Limits{}, spec.File{Text: text})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return docs
}

func TestUsersTextStaysText(t *testing.T) {
	text, err := os.ReadFile("testdata/awkward.yaml")
	if err != nil {
		t.Fatal(err)
	}
	got := diagram.Markdown(parse(t, text)...)
	for _, raw := range []string{"<script", "<img", "<b>", "<i>", "%%{", "direction LR", "hunter2", "[a](", "$$"} {
		if strings.Contains(got, raw) {
			t.Errorf("%q is in the document as it was typed", raw)
		}
	}
	const path = "testdata/awkward.md"
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (%v): run with -update, and read the diff", path, err)
	}
}

func TestADraftWithMistakesIsDrawn(t *testing.T) {
	g := diagram.Of(parse(t, []byte(`kind: flow
name: f
steps:
  - {id: p, parallel: {x: [{id: a, on_error: hold}, {id: p}]}, on_error: nowhere}
`))[0])
	var got []string
	for _, n := range g.Nodes {
		got = append(got, n.ID+":"+n.Kind+":"+n.Parent)
	}
	for _, e := range g.Edges {
		got = append(got, e.From+">"+e.To)
	}
	const want = "/start:start: p:parallel: a:step:p /hold:hold: p/end:join:p /end:end: a>p a>/hold p>a p/end>/end /start>p"
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}
