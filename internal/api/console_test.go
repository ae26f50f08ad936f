package api_test

import (
	"net/http"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
)

func TestTheConsolesCookie(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{}).as("operator")
	cookie, err := http.ParseSetCookie(c.do("POST session", "").header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode {
		t.Fatalf("the cookie is %v: %v", cookie, err)
	}
	c.token = ""
	jar := cookie.Name + "=" + cookie.Value
	c.equal(ok[api.Session](c, "GET session", "", "Cookie", jar).Role, "operator")
	ok[api.Accepted](c, "POST events", `{"type": "go"}`, "Cookie", jar, "Sec-Fetch-Site", "same-origin")
	c.refused(http.StatusForbidden, "another site", "POST events", `{"type": "go"}`, "Cookie", jar, "Sec-Fetch-Site", "same-site")
	c.refused(http.StatusForbidden, "admin", "GET tokens", "", "Cookie", jar)

	page := c.do("GET /runs/any", "", "Accept", "text/html")
	if !strings.Contains(page.body, `id="root"`) || !strings.Contains(page.header.Get("Content-Security-Policy"), "default-src 'self'") {
		t.Errorf("a link into the console gives %d %s", page.status, page.body)
	}
	c.refused(http.StatusNotFound, "no such route", "GET nothing", "", "Accept", "text/html")
}
