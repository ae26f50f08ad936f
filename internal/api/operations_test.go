package api_test

import (
	"net/http"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

func TestStatusShowsEveryLiveNode(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	first := open(t, baton.Options{DB: dsn})
	revision := first.save(echoFlow + "---\n{kind: target, name: shop, host: shop.test}").Revision
	second := open(t, baton.Options{DB: dsn})
	var status api.Status
	first.eventually("the second node has reported", func() bool {
		status = ok[api.Status](first, "GET status", "")
		return len(status.Nodes) == 2 && status.Nodes[1].Build != ""
	})
	other := status.Nodes[1]
	first.equal([]any{status.Nodes[0].Node, other.Node, other.Build, other.Revision},
		[]any{status.Node, ok[api.Status](second, "GET status", "").Node, api.Build(), revision})
	first.refused(http.StatusConflict, "pg_dump", "POST backup", "")

	first.equal(second.node.Close(t.Context()), nil)
	first.equal(len(ok[api.Status](first, "GET status", "").Nodes), 1)
}

func TestYAMLWithoutItsLineBreaksGetsAHint(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	for _, yaml := range []string{echoFlow, "# A comment hides it all.\n" + echoFlow, "---" + echoFlow} {
		c.refused(http.StatusUnprocessableEntity, "--data-binary", "PUT definitions", strings.ReplaceAll(yaml, "\n", ""))
	}
	for _, yaml := range []string{"kind: flaw\nname: a", `{kind: flaw, name: a}`} {
		if r := c.do("PUT definitions", yaml); r.status != http.StatusUnprocessableEntity || strings.Contains(r.body, "curl") {
			t.Errorf("%q: got %d %s", yaml, r.status, r.body)
		}
	}
}
