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
		if v, err = s.fill(v, s.Path, secret); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// fill copies what lies on the path to the placeholder, and shares the rest.
func (s Splice) fill(v any, path []string, secret string) (_ any, err error) {
	if len(path) == 0 {
		return s.fillText(v, secret)
	}
	switch v := v.(type) {
	case map[string]any:
		if field, found := v[path[0]]; found {
			v = maps.Clone(v)
			v[path[0]], err = s.fill(field, path[1:], secret)
			return v, err
		}
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(v) {
			v = slices.Clone(v)
			v[i], err = s.fill(v[i], path[1:], secret)
			return v, err
		}
	}
	return nil, s.misplaced()
}

func (s Splice) fillText(v any, secret string) (any, error) {
	text, _ := v.(string)
	if s.Offset < 0 || s.Offset > len(text) {
		return nil, s.misplaced()
	}
	rest, ok := strings.CutPrefix(text[s.Offset:], placeholder(s.Name))
	if !ok {
		return nil, s.misplaced()
	}
	return text[:s.Offset] + secret + rest, s.checkAfterScheme(text[:s.Offset], secret)
}

func (s Splice) misplaced() error {
	return fmt.Errorf("the stored request has no place for secrets.%s at %q", s.Name, strings.Join(s.Path, "."))
}

// checkAfterScheme refuses a secret such as user:pa/ss@host, which is a URL only once it follows a scheme.
func (s Splice) checkAfterScheme(before, secret string) error {
	if !strings.HasSuffix(before, "://") {
		return nil
	}
	if err := CheckWebURL(before + secret); err != nil {
		return fmt.Errorf("the secret %s is part of a URL that could be misread: %w", s.Name, err)
	}
	return nil
}
