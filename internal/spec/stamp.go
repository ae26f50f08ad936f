package spec

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Stamp returns the line that marks a text as a copy, made when a version of a
// definition was the newest. Parse takes it out, and reports it as Document.Base.
func Stamp(kind, name string, version int64) string {
	return fmt.Sprintf("# baton: based on %s/%s@%d", kind, name, version)
}

var stamp = regexp.MustCompile(`(?m)^# baton: based on ([a-z]+)/(.+)@(\d{1,18})[ \t]*$`)

// Restamp moves a definition's stamp, if the text has one, on to a version.
func Restamp(text, kind, name string, version int64) string {
	start := strings.TrimSuffix(Stamp(kind, name, 0), "0")
	if !strings.Contains(text, start) {
		return text
	}
	old := regexp.MustCompile(regexp.QuoteMeta(start) + `\d+`)
	return old.ReplaceAllLiteralString(text, Stamp(kind, name, version))
}

// unstamp notes a file's stamps and takes them out, leaving every other line where it was.
func (p *parser) unstamp(text string) string {
	p.bases = map[[2]string]int64{}
	for _, found := range stamp.FindAllStringSubmatch(text, -1) {
		p.bases[[2]string{found[1], found[2]}], _ = strconv.ParseInt(found[3], 10, 64) // 18 digits fit.
	}
	if len(p.bases) == 0 {
		return text
	}
	return strings.TrimRight(stamp.ReplaceAllString(text, ""), "\n") + "\n"
}
