package intake_test

import (
	"net/url"
	"strings"
	"testing"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
)

// mapping compiles source. The empty source gives nil, the default mapping.
func mapping(t *testing.T, source string) *expr.Expr {
	t.Helper()
	if source == "" {
		return nil
	}
	compiled, err := expr.Compile(source, expr.ScopeOf(expr.Message, expr.Headers, expr.Body, expr.Vars))
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestHook(t *testing.T) {
	const form = "application/x-www-form-urlencoded; charset=utf-8"
	tests := []struct{ name, typ, id, payload, contentType, body, want string }{
		{"JSON", `vars.prefix + headers["x-kind"]`, "body.n", "", "application/json", `{"n": 7}`, `hook:pay|7|pay.done|0|{"n": 7}`},
		{"JSON labelled as a form", `"t"`, "", "body.n", form, `{"n": 7}`, `hook:pay||t|0|7`},
		{"form", "body.a", "body.id ?? nil", "", form, "a=x+y;z&b=1&b=%C3%A9\n", `hook:pay||x y;z|0|{"a":"x y;z","b":["1","é"]}`},
		{"form in another charset", `"t"`, "", "", form, "a=%B6%A9", `error: the form field "a" is not UTF-8 text`},
		{"form in GBK", `"t"`, "", "", "application/x-www-form-urlencoded;charset=GBK", "%D6%A3=%CE%B0&b=\xd6\xa3", `hook:pay||t|0|{"b":"郑","郑":"伟"}`},
		{"UTF-8 form labelled Latin-1", `"t"`, "", "", "application/x-www-form-urlencoded;charset=ISO-8859-1", "a=%E9%83%91", `hook:pay||t|0|{"a":"郑"}`},
		{"JSON in GBK", `"t"`, "", "", "application/json;charset=GBK", "[\"\xd6\xa3\"]", `hook:pay||t|0|["郑"]`},
		{"no body, no credentials", `"t"`, "", "keys(headers)", "", "", `hook:pay||t|0|["content-type","x-kind"]`},
		{"absent field", "body.kind", "", "", "", "{}", "error: type: …"},
		{"null type", "body.kind", "", "", "", `{"kind":null}`, "error: type: the hook's expression gave no type for this call"},
		{"line break after the type", "body.kind", "", "", "", `{"kind":"paid\n"}`, `error: the type "paid\n" begins or ends with white space…`},
		{"large form", `"t"`, "", "", form, strings.Repeat("a", 201), "too large: the body is 201 bytes long…"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			hook := &program.Hook{Name: "pay", Type: mapping(t, test.typ), ID: mapping(t, test.id), Payload: mapping(t, test.payload)}
			h := header("Content-Type: "+test.contentType, "X-Kind: done", "Authorization: Bearer x")
			expect(t, show(intake.Hook(hook, map[string]any{"prefix": "pay."}, h, []byte(test.body), limits)), test.want)
		})
	}
}

func TestVerify(t *testing.T) {
	// The second test case of RFC 4231.
	const (
		secret, body = "Jefe", "what do ya want for nothing?"
		inHex        = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
		inBase64     = "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="
	)
	byToken := &program.Hook{Token: expr.Literal("")}
	bySignature := &program.Hook{HMACSecret: expr.Literal(""), HMACHeader: "x-sig"}
	tests := []struct {
		hook                  *program.Hook
		secret, header, token string
		want                  bool
	}{
		{byToken, secret, "Authorization: bearer Jefe", "", true},
		{byToken, secret, "Authorization: Basic x", "Jefe", true},
		{byToken, secret, "Authorization: Jefe", "", false},
		{byToken, secret, "Authorization: Bearer Jef", "Jefe2", false},
		{byToken, "a+b/c=", "Accept: */*", "a b/c=", true},
		{byToken, "a b", "Accept: */*", "a b", true},
		{byToken, "", "Authorization: Bearer ", "", false},
		{bySignature, secret, "X-Sig: " + inHex, "", true},
		{bySignature, secret, "X-Sig: sha256=" + strings.ToUpper(inHex), "", true},
		{bySignature, secret, "X-Sig: SHA256=" + inBase64, "", true},
		{bySignature, secret, "X-Sig: " + inHex[:62], "", false},
		{bySignature, "other", "X-Sig: " + inHex, "", false},
		{bySignature, secret, "Authorization: Bearer Jefe", "Jefe", false},
	}
	for _, test := range tests {
		if got := intake.Verify(test.hook, test.secret, header(test.header), url.Values{"token": {test.token}}, []byte(body)); got != test.want {
			t.Errorf("secret %q, header %q, token %q: got %v", test.secret, test.header, test.token, got)
		}
	}
}
