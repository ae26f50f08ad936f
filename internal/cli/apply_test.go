package cli

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestEditingACopyAndTryingIt(t *testing.T) {
	s := served(t)
	s.prints("saved", "apply", s.write("first.yaml", "kind: flow\nname: f\non: [{event: e}]\noutput: 1\n"))
	copied, _ := s.exits(exitOK, "definitions", "show", "flow", "f")
	mine, theirs := s.write("mine.yaml", strings.Replace(copied, "output: 1", "output: 2", 1)), s.write("theirs.yaml", copied+"priority: 3\n")

	s.prints(`-output: 1\n\+output: 2\n.*flow/f +0.*would be saved`, "apply", "--dry-run", mine)
	s.prints("2 +saved", "apply", mine)
	restamped, _ := os.ReadFile(mine)
	s.prints("3 +saved", "apply", s.write("mine.yaml", strings.Replace(string(restamped), "output: 2", "output: 3", 1)))
	s.fails(exitFailed, "based on version 1.*as version 3.*--force", "apply", theirs)
	s.prints("4 +saved, under canary", "apply", "--force", "--canary", "10%", theirs)

	s.prints("100%", "canary", "share", "100")
	s.exits(exitOK, "send", "e", "{}")
	s.prints(`flow +f +3 +4.*SUCCEEDED.*flow/f +canary +4 +1 +1 \(100.0%\)`, "canary", "status")
	s.prints("Promoted", "canary", "promote")
	s.prints("5 +saved", "definitions", "rollback", "flow", "f", "1")
	s.prints("would be done for 0 runs", "runs", "migrate", "--name", "f", "--version", "4", "--to-version", "5", "--dry-run")
}

func TestAStampMovesOnInTheEncodingOfItsFile(t *testing.T) {
	s := served(t)
	s.exits(exitOK, "apply", s.write("first.yaml", "kind: flow\nname: f\noutput: 订单\n"))
	show := func() string {
		text, _ := s.exits(exitOK, "definitions", "show", "flow", "f")
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	for _, e := range []encoding.Encoding{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF8BOM, unicode.UTF8} {
		edited, _ := e.NewEncoder().String(strings.Replace(show(), "订单", "订单!", 1))
		file := s.write("copy.yaml", edited)
		s.prints("saved", "apply", file)
		got, _ := os.ReadFile(file)
		if want, _ := e.NewEncoder().String(show()); string(got) != want {
			t.Errorf("%v:\ngot  %q\nwant %q", e, got, want)
		}
	}
}
