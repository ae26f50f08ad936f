package core_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "record the transcripts again; then read the diff")

// TestTranscripts plays each file in testdata. A line that starts with "> " is a
// command (see player), lines that start with "|" are its text, lines that start
// with "#" are comments, and the indented rest is what must happen.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := play(t, string(want))
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			gotLines, wantLines := strings.Split(got, "\n"), strings.Split(string(want), "\n")
			for i := range min(len(gotLines), len(wantLines)) {
				if gotLines[i] != wantLines[i] {
					t.Fatalf("%s:%d:\n got: %s\nwant: %s", path, i+1, gotLines[i], wantLines[i])
				}
			}
			if got != string(want) {
				t.Fatalf("%s: got %d lines, want %d", path, len(gotLines), len(wantLines))
			}
		})
	}
}

func play(t *testing.T, script string) string {
	var out strings.Builder
	p := newPlayer(t)
	lines := strings.SplitAfter(script, "\n")
	for i := 0; i < len(lines); i++ {
		if strings.HasPrefix(lines[i], " ") {
			continue
		}
		out.WriteString(lines[i])
		command, ok := strings.CutPrefix(strings.TrimSpace(lines[i]), "> ")
		if !ok {
			continue
		}
		var text strings.Builder
		for ; i+1 < len(lines) && strings.HasPrefix(lines[i+1], "|"); i++ {
			out.WriteString(lines[i+1])
			text.WriteString(strings.TrimPrefix(lines[i+1][1:], " "))
		}
		if command == "reset" {
			p = newPlayer(t)
			continue
		}
		for _, line := range p.do(command, text.String()) {
			out.WriteString("  " + line + "\n")
		}
	}
	return out.String()
}
