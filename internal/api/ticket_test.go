package api_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
)

func TestAWorkerCannotChooseTheSecretsThatItsResultIsScrubbedOf(t *testing.T) {
	t.Setenv("BATON_SECRET_OWN", "1234")
	t.Setenv("BATON_SECRET_PIN", "4711")
	c := open(t, baton.Options{DB: filepath.Join(t.TempDir(), "baton.db")})
	w := c
	w.token = ok[api.CreatedToken](c, "POST tokens", `{"name": "w", "role": "worker", "actions": ["greet"]}`).Secret
	ok[any](w, "PUT actions/greet", "{}")
	c.save(`{kind: flow, name: f, on: go, steps: [
		{id: a, do: greet, with: {key: "${secrets.OWN}"}}, {id: b, do: greet, with: {last: "${steps.a}"}}]}`)
	c.start("go", "{}")

	id := ok[api.Polled](w, "POST actions/greet/poll", `{"max": 1, "wait_ms": 20000}`).Tasks[0].ID
	report := func(id string) api.Polled {
		return ok[api.Polled](w, "POST actions/greet/poll", fmt.Sprintf(`{"max": 1, "results": [{"id": %q, "output": ["1234", "4711"]}]}`, id))
	}
	for _, changed := range []string{id + ".PIN", strings.Replace(id, "OWN", "PIN", 1), strings.TrimSuffix(id, ".OWN")} {
		if got := report(changed); len(got.Tasks) != 0 || len(got.Stale) != 1 {
			t.Fatalf("the result for %s counted: %+v", changed, got)
		}
	}
	c.equal(string(report(id).Tasks[0].With), `{"last":["${secrets.OWN}","4711"]}`)
}
