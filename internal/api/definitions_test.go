package api_test

import (
	"mime/multipart"
	"net/url"
	"strings"
	"testing"

	"baton.example/baton/internal/api"
)

func TestDefinitionVersions(t *testing.T) {
	onBoth(t, func(c client) {
		const first, second = "kind: vars\nname: 店铺\nvalues: {a: 1} # one\n", "kind: vars\nname: 店铺\nvalues: {a: 2}\n"
		path := "definitions/vars/" + url.PathEscape("店铺")
		c.equal(c.save(first).Definitions, []api.SavedDefinition{{Kind: "vars", Name: "店铺", Version: 1, Changed: true}})
		c.equal(c.save(first).Definitions, []api.SavedDefinition{{Kind: "vars", Name: "店铺", Version: 1}})
		c.equal(c.as("editor").save(second).Revision, int64(2))

		current := ok[api.DefinitionDetail](c, "GET "+path, "")
		c.equal([]any{current.Source, current.Version, current.By}, []any{second, int64(2), "a editor"})
		c.equal(ok[api.DefinitionDetail](c, "GET "+path+"?version=1", "").Source, first)
		c.refused(404, "version 3", "GET "+path+"?version=3", "")

		ok[any](c, "DELETE "+path, "")
		for _, line := range []string{"GET " + path, "DELETE " + path, "GET definitions/flow/none/versions", "GET definitions/flow/%00%ff"} {
			c.refused(404, "no such definition", line, "")
		}
		newer := ok[api.List[api.Definition]](c, "GET "+path+"/versions?limit=2", "")
		older := ok[api.List[api.Definition]](c, "GET "+path+"/versions?cursor="+string(newer.Next), "")
		c.equal([]any{newer.Items[0].Deleted, len(newer.Items), len(older.Items), older.Items[0].Version}, []any{true, 2, 1, int64(1)})
	})
}

func TestDefinitionsAreListedNewestFirst(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(echoFlow + "---" + askFlow)
		c.save("{kind: vars, name: shop, values: {a: 1}}")
		var names []string
		for cursor := api.Cursor(""); names == nil || cursor != ""; {
			page := ok[api.List[api.Definition]](c, "GET definitions?limit=1&cursor="+string(cursor), "")
			names, cursor = append(names, page.Items[0].Name), page.Next
		}
		c.equal(names, []string{"shop", "ask", "echo"})
		c.equal(len(ok[api.List[api.Definition]](c, "GET definitions?kind=flow", "").Items), 2)
	})
}

func TestASaveIsWholeOrNothing(t *testing.T) {
	onBoth(t, func(c client) {
		var body strings.Builder
		form := multipart.NewWriter(&body)
		for name, text := range map[string]string{"good.yaml": echoFlow, "rules/坏.yaml": strings.Replace(askFlow, "overlap", "overlpa", 1)} {
			part, _ := form.CreateFormFile("file", name)
			_, _ = part.Write([]byte(text))
		}
		c.equal(form.Close(), nil)
		fault := c.refused(422, "overlpa", "PUT definitions", body.String(), "Content-Type", form.FormDataContentType()).Errors[0]
		c.equal([]any{fault.File, fault.Line, fault.Column, fault.Hint}, []any{"rules/坏.yaml", 5, 1, `did you mean "overlap"?`})
		c.refused(422, "no document", "PUT definitions", "")
		c.refused(422, "canery", "PUT definitions?canery=10", echoFlow)
		c.equal(ok[api.List[api.Definition]](c, "GET definitions", "").Items, []api.Definition{})
	})
}

func TestOnlyAnAdminReachesANewHost(t *testing.T) {
	onBoth(t, func(c client) {
		const flow = `{kind: flow, name: call, on: [{event: call}], steps: [{id: a, do: http, with: {url: "http://shop.test/a"}}]}`
		editor := c.as("editor")
		editor.refused(403, "shop.test", "PUT definitions", flow)
		c.save(flow)
		editor.save(strings.Replace(flow, "/a", "/b", 1))
	})
}
