package expr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// Sealed is a rendered template whose secrets have not been filled in.
type Sealed struct {
	// Value has the text ${secrets.NAME} where a secret belongs.
	Value any
	// Splices say which such texts are real, so that run data which happens to
	// spell one is never expanded.
	Splices []Splice
	// DataHosts holds each host[:port], in lower case, that run data had a part
	// in choosing. The caller must check them against its allow list.
	DataHosts []string
}

// Splice is the place of one secret in a sealed value.
type Splice struct {
	Path   []string // field names and list indexes, down to a string
	Offset int      // of the placeholder in that string, in bytes
	Name   string
	// Escape says to percent-encode the secret, but for the characters in Keep.
	Escape bool
	Keep   string
}

var secretName = regexp.MustCompile(`^\w+$`)

func placeholder(name string) string { return "${secrets." + name + "}" }

// secret returns NAME if the whole expression is secrets.NAME.
func (t *tree) secret() (string, bool) {
	if member, ok := t.root.(*ast.MemberNode); ok {
		if root, ok := member.Node.(*ast.IdentifierNode); ok && root.Value == Secrets.String() {
			return t.stringOf(member.Property)
		}
	}
	return "", false
}

// Unseal returns v with its secrets filled in, and leaves v as it is. The value
// and the splices, in their order, are those of one [Sealed].
func Unseal(v any, splices []Splice, lookup func(name string) (string, error)) (any, error) {
	// Last first, so that the offsets still to be used do not move.
	for _, s := range slices.Backward(splices) {
		secret, err := lookup(s.Name)
		if err != nil {
			return nil, err
		}
		if s.Escape {
			secret = escape(secret, s.Keep)
		}
		var ok bool
		if v, ok = s.fill(v, s.Path, secret); !ok {
			return nil, fmt.Errorf("the stored request has no place for secrets.%s at %q", s.Name, strings.Join(s.Path, "."))
		}
	}
	return v, nil
}

// fill copies what lies on the path to the placeholder, and shares the rest.
func (s Splice) fill(v any, path []string, secret string) (_ any, ok bool) {
	if len(path) == 0 {
		text, _ := v.(string)
		if s.Offset < 0 || s.Offset > len(text) {
			return nil, false
		}
		rest, ok := strings.CutPrefix(text[s.Offset:], placeholder(s.Name))
		return text[:s.Offset] + secret + rest, ok
	}
	switch v := v.(type) {
	case map[string]any:
		if field, found := v[path[0]]; found {
			v = maps.Clone(v)
			v[path[0]], ok = s.fill(field, path[1:], secret)
			return v, ok
		}
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(v) {
			v = slices.Clone(v)
			v[i], ok = s.fill(v[i], path[1:], secret)
			return v, ok
		}
	}
	return nil, false
}
