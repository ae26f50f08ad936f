package builtin

import (
	"strings"
	"testing"

	"baton.example/baton/internal/core"
)

// Opening a pool dials nothing.
func TestSQLRefusesAURLThatWouldSplitItsPassword(t *testing.T) {
	s := NewSQL(core.DefaultLimits())
	defer s.Close()
	for _, scheme := range []string{"postgres", "mysql"} {
		for password, refused := range map[string]bool{
			"Pa@hush": scheme == "postgres", "Pa@hush/x": true, "Pa@hush?x=1": true, "Pa@hush#x": true,
			"12/hush": true, "12?hush=1": true, "12#hush": true, "/hush": true, "Pa%40hush%2F%3F%23": false,
		} {
			_, err := s.open(scheme + "://u:" + password + "@127.0.0.1:1/x")
			if (err != nil) != refused || refused && (strings.Contains(err.Error(), "hush") || !strings.Contains(err.Error(), "percent-encode")) {
				t.Errorf("%s with %s: %v", scheme, password, err)
			}
		}
	}
}
