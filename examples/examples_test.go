// Package examples_test runs the examples' own tests.
package examples_test

import (
	"strings"
	"testing"

	"baton.example/baton/internal/cli"
)

func TestExamples(t *testing.T) {
	for _, dir := range []string{"shop", "pipeline"} {
		var out strings.Builder
		system := cli.System{Out: &out, Err: &out, Getenv: func(string) string { return "" }}
		if code := cli.Run(t.Context(), []string{"test", dir}, system); code != 0 {
			t.Errorf("baton test %s exits with %d:\n%s", dir, code, &out)
		}
	}
}
