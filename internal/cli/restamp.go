package cli

import (
	"bytes"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/spec"
)

// restamp brings the stamps in saved files up to date, so that the next edit is not taken for a stale one.
func (a *app) restamp(files []spec.File, saved api.Saved) {
	versions := map[[2]string]int64{}
	for _, d := range saved.Definitions {
		versions[[2]string{d.Kind, d.Name}] = d.Version
	}
	for _, file := range files {
		text := rewrite(file.Text, func(text string) string { return spec.Restamp(text, versions) })
		if info, err := os.Stat(file.Name); bytes.Equal(text, file.Text) || err != nil || !info.Mode().IsRegular() {
			continue
		}
		if current, _ := os.ReadFile(file.Name); !bytes.Equal(current, file.Text) {
			continue // It has been edited meanwhile.
		}
		if err := os.WriteFile(file.Name, text, 0o600); err != nil {
			a.notef("Saved, but the file still names the earlier version: %v", err)
		}
	}
}

var fileEncodings = []encoding.Encoding{
	unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// rewrite edits a file's text in its own encoding, which is the one that gives its bytes back.
// A file that none gives back is left as it is.
func rewrite(file []byte, edit func(string) string) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	for _, e := range fileEncodings {
		if same, _ := e.NewEncoder().Bytes(text); bytes.Equal(same, file) {
			if edited, err := e.NewEncoder().Bytes([]byte(edit(string(text)))); err == nil {
				return edited
			}
		}
	}
	return file
}
