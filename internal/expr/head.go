package expr

import "slices"

// Head returns the start of a text template, up to its first run data, and
// whether that is all of it. The head reads only vars, so it shows where a URL
// leads before any run does.
func (t *Template) Head() (head *Template, whole bool) {
	i := slices.IndexFunc(t.parts, part.isData)
	switch {
	case i < 0:
		return t, true
	case i == 0:
		return Literal(""), false
	}
	return &Template{parts: t.parts[:i], isURL: t.isURL, variable: true}, false
}
