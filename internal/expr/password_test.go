package expr

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestASecretAfterASchemeMayNotSplitItsPassword(t *testing.T) {
	template, err := ParseURL("https://${secrets.SHOP}/to/a@b", ScopeOf(Secrets))
	if err != nil {
		t.Fatal(err)
	}
	sealed, err := template.Seal(&Env{})
	if err != nil {
		t.Fatal(err)
	}
	for secret, refused := range map[string]bool{
		"u:12/hush@shop.test":     true,
		"u:Pa@hush?x@shop.test":   true,
		"u:Pa%2Fhush@shop.test":   false,
		"shop.test:8080/hush?a=b": false,
	} {
		got, err := Unseal(sealed.Value, sealed.Splices, func(string) (string, error) { return secret, nil })
		if refused && (!errors.Is(err, ErrDelimiter) || strings.Contains(fmt.Sprint(got, err), "hush")) ||
			!refused && got != "https://"+secret+"/to/a@b" {
			t.Errorf("%s: %v, %v", secret, got, err)
		}
	}
}
