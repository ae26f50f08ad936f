package examples_test

import (
	"os"
	"strings"
	"testing"

	"baton.example/baton/internal/compile"
)

func TestTheManualsOpeningExamplesCompile(t *testing.T) {
	for _, page := range []string{"machines.md", "notifications.md", "observing.md"} {
		text, err := os.ReadFile("../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		_, example, _ := strings.Cut(string(text), "```yaml\n")
		example, _, _ = strings.Cut(example, "```")
		if catalog, err := compile.Sources(example); err != nil || len(catalog.Machines)+len(catalog.Notifications) == 0 {
			t.Errorf("%s does not open with a working example: %v", page, err)
		}
	}
}
