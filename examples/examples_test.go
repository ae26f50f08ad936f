// Package examples_test checks the examples and the manual.
package examples_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"baton.example/baton/internal/cli"
)

func TestExamples(t *testing.T) {
	for _, dir := range dirsWith(t, "*/*.yaml") {
		t.Run("check "+dir, func(t *testing.T) { baton(t, "check", "--strict", dir) })
	}
	for _, dir := range dirsWith(t, "*/*test*") {
		t.Run("test "+dir, func(t *testing.T) { baton(t, "test", dir) })
	}
}

func dirsWith(t *testing.T, pattern string) (dirs []string) {
	for _, path := range glob(t, pattern) {
		dirs = append(dirs, filepath.Dir(path))
	}
	return slices.Compact(dirs)
}

// glob fails the test if a pattern matches nothing, which would leave nothing checked.
func glob(t *testing.T, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(pattern)
		if len(found) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		paths = append(paths, found...)
	}
	return paths
}

func baton(t *testing.T, args ...string) {
	var out strings.Builder
	system := cli.System{Out: &out, Err: &out, Getenv: func(string) string { return "" }}
	if code := cli.Run(t.Context(), args, system); code != 0 {
		t.Errorf("baton %s exits with %d:\n%s", strings.Join(args, " "), code, &out)
	}
}
