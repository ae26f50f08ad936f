package secret

import (
	"errors"
	"strings"
	"testing"

	"baton.example/baton/internal/expr"
)

func TestAWebURLThatWouldSplitItsPasswordIsRefused(t *testing.T) {
	for url, refused := range map[string]bool{
		"https://u:Pa@hush/x@shop.test/":     true,
		"https://u:Pa@hush?x@shop.test/":     true,
		" HTTP://u:Pa@hush#x@shop.test/":     true,
		"https://u:12/hush@shop.test/":       true,
		"https://u:#hush@shop.test":          true,
		"https://u:Pa@hush@shop.test/":       false,
		"https://u:Pa%2Fhush@shop.test/%40a": false,
		"https://shop.test/hook/a@b?to=c@d":  false,
		"http://relay.test:8080/?to=c@d":     false,
		"https://u:p@shop.test/m?a=1&to=c@d": false,
		"https://u:12?hush=x@shop.test/":     true,
		"https://u:12/hush@shop.test/?a=b@c": true,
		"a:password/that@is#no?URL":          false,
	} {
		t.Setenv("BATON_SECRET_URL", url)
		got, err := FromEnv().Lookup("URL")
		if refused && (!errors.Is(err, expr.ErrDelimiter) || got != "" || strings.Contains(err.Error(), "hush")) || !refused && got != url {
			t.Errorf("%s: %q, %v", url, got, err)
		}
	}
}

func TestAPasswordWithDelimitersIsMasked(t *testing.T) {
	for _, password := range []string{"Pa/hush", "12?hush", "Pa@hu#sh", "100%hush"} {
		s := holding(map[string]string{"URL": "redis://u:" + password + "@cache.test/0"})
		if got := s.Scrub("wrong password "+password, []string{"URL"}); got != "wrong password ${secrets.URL}" {
			t.Errorf("%s: %q", password, got)
		}
	}
}
