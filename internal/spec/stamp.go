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

var (
	// stampAnywhere serves for a file as it is saved, whatever its line endings.
	stampAnywhere = regexp.MustCompile(`# baton: based on ([a-z]+)/(.+)@(\d{1,18})`)
	stamp         = regexp.MustCompile(`(?m)^` + stampAnywhere.String() + `[ \t]*$`)
)

// Restamp moves each stamp in a text on to the version that is given for its kind and name, if any.
func Restamp(text string, versions map[[2]string]int64) string {
	return stampAnywhere.ReplaceAllStringFunc(text, func(old string) string {
		found := stampAnywhere.FindStringSubmatch(old)
		if version, ok := versions[[2]string{found[1], found[2]}]; ok {
			return Stamp(found[1], found[2], version)
		}
		return old
	})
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
