package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/spec"
)

var (
	yamlBlock   = regexp.MustCompile("(?s)```ya?ml\n(.*?)```")
	code        = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // A colon marks one that is not relative.
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func pages(t *testing.T) []string { return glob(t, "../*.md", "../*/*.md") }

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryYAMLBlockLoads(t *testing.T) {
	for _, page := range pages(t) {
		for _, block := range yamlBlock.FindAllStringSubmatch(read(t, page), -1) {
			if err := load(block[1]); err != nil {
				t.Errorf("%s: %v, in:\n%s", page, err, block[1])
			}
		}
	}
}

// load compiles whole documents, and parses a fragment in the kind of document that it belongs to.
func load(block string) error {
	switch field, _, _ := strings.Cut(block, ":"); field {
	case "- id":
		return parse("kind: flow\nname: fragment\nsteps:\n" + block)
	case "channels":
		return parse("kind: notification\nname: fragment\n" + block)
	case "chain", "escalate":
		return parse("kind: notification\nname: fragment\nchannels: [inbox]\n" + block)
	}
	if !strings.Contains("\n"+block, "\nkind:") {
		return yaml.Unmarshal([]byte(block), new(any))
	}
	_, err := compile.Sources(block)
	return err
}

func parse(text string) error {
	_, problems := spec.Parse(spec.Limits{}, spec.File{Name: "fragment", Text: []byte(text)})
	return problems.Err()
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(prose(t, page), -1) {
			path, anchor, _ := strings.Cut(found[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, path)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, found[1])
			}
		}
	}
}

func TestTheREADMEsListEveryPage(t *testing.T) {
	for _, readme := range glob(t, "../README*.md") {
		for _, page := range glob(t, "../docs/*.md") {
			if !strings.Contains(read(t, readme), "(docs/"+filepath.Base(page)+")") {
				t.Errorf("%s does not link to %s", readme, page)
			}
		}
	}
}

func prose(t *testing.T, page string) string { return code.ReplaceAllString(read(t, page), "") }

func anchors(t *testing.T, page string) (all []string) {
	for _, found := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return all
}
