package expr

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var outsideScope = testScope.With(Secrets)

func lookUpSecret(name string) (string, error) {
	secret, ok := map[string]string{
		"A": "a/b+c d:@", "URL": "https://hook.test/send?token=t", "BASE": "https://hook.test", "LOGIN": "me:p@ss", "QUERY": "a=1&b=2",
	}[name]
	if !ok {
		return "", errors.New("not set")
	}
	return secret, nil
}

// send does what the engine does with a template: seal, store, load and unseal.
func send(t *Template, env *Env) (v any, hosts []string, err error) {
	sealed, err := t.Seal(env)
	if err != nil {
		return nil, nil, err
	}
	if v, err = Decode(Encode(sealed.Value)); err == nil {
		v, err = Unseal(v, sealed.Splices, lookUpSecret)
	}
	return v, sealed.DataHosts, err
}

func TestText(t *testing.T) {
	for source, want := range map[string]string{
		`${payload.price}`: `1.10`, `${ payload.none }`: `null`, `#${payload.id}`: `"#12345678901234567890"`, ``: `""`,
		`$${a} $5 }`: `"${a} $5 }"`, `$${a}${1}$${`: `"${a}1${"`, `${{a: {b: "}"}}.a} ${'${'}`: `"{\"b\":\"}\"} ${"`,
		`ค่า${payload.राशि}ค่า${now}`: `"ค่า7ค่า2027-01-02T00:00:00Z"`, `a${payload.none}`: "!payload.none: null",
		`${}`: "!empty", `${1`: "!not closed", `${"}`: "!not terminated",
		"\xff${payload.echo} ${secrets.A}|${ secrets.BASE }": `"�${secrets.A} a/b+c d:@|https://hook.test"`,
		`$${secrets.A}`: `"${secrets.A}"`, `${upper(secrets.A)}`: "!stand alone", `${secrets}`: "!stand alone",
		`${secrets["a}"]}`: "!may hold only", `${secrets.GONE}`: "!not set",
	} {
		var v any
		template, err := ParseText(source, outsideScope)
		if err == nil {
			v, _, err = send(template, testEnv())
		}
		check(t, source, string(Encode(v)), err, want)
	}
}

func TestTree(t *testing.T) {
	text := func(s string) *Template {
		template, err := ParseText(s, outsideScope)
		if err != nil {
			t.Fatal(err)
		}
		return template
	}
	fixed := Object(map[string]*Template{"a": List(nil), "b": text("$${"), "c": Object(nil)})
	tree := Object(map[string]*Template{"fixed": fixed, "list": List([]*Template{text("${item}"), text("${secrets.A}")})})

	constant, ok := fixed.Constant()
	check(t, "constant", fmt.Sprint(string(Encode(constant)), ok), nil, `{"a":[],"b":"${","c":{}}true`)
	_, ok = tree.Constant()
	check(t, "tree", fmt.Sprint(ok, tree.Reads(), tree.Secrets(), tree.Field("fixed") == fixed, tree.Field("x") == nil), nil,
		"false [{item [] false}] [A] true true")

	sealed, err := tree.Field("list").Seal(&Env{Item: "${secrets.A}"})
	check(t, "splices", len(sealed.Splices), err, "1")
	v, err := Unseal(sealed.Value, sealed.Splices, lookUpSecret)
	check(t, "unsealed", v, err, "[${secrets.A} a/b+c d:@]")
	check(t, "sealed", sealed.Value, nil, "[${secrets.A} ${secrets.A}]")
	_, err = Unseal([]any{"", "other"}, sealed.Splices, lookUpSecret)
	check(t, "another value", nil, err, "!no place")

	_, err = tree.Render(testEnv())
	check(t, "render", nil, err, "!secrets.A cannot be used here")
	_, err = Object(map[string]*Template{"body": List([]*Template{text("${payload.gone}")})}).Render(testEnv())
	check(t, "failure", nil, err, "!body.0: payload.gone is absent")
}

func TestURL(t *testing.T) {
	for _, c := range []struct{ source, item, want string }{
		{"${vars.shop}/orders/${item}/freeze", "7/unfreeze?", "https://shop.test/orders/7%2Funfreeze%3F/freeze []"},
		{"${vars.shop}/${item}/x", "..", "!item makes a path segment"},
		{"${vars.shop}/${item}", "", "!path segment"},
		{"${vars.shop}/.${item}?a", ".", "!path segment"},
		{"${vars.shop}/${item}.json", "%2e", "https://shop.test/%252e.json []"},
		{"${vars.shop}?q=${item}&r=1", "a b&r=2#", "https://shop.test?q=a%20b%26r%3D2%23&r=1 []"},
		{"${vars.api}${item}", "/x", "https://shop.test/v1%2Fx []"},
		{"${item}", "https://Other.test:8443/cb?a=1", "https://Other.test:8443/cb?a=1 [other.test:8443]"},
		{"${item}/orders", "https://other.test/v1", "https://other.test/v1/orders [other.test]"},
		{"${item}/orders", "https://other.test/admin?", "!change the meaning"},
		{"${item}", "file:///x", "!plain http"},
		{"${item}", "https://a.test\\@b.test", "!backslash"},
		{"${item}", "https://a.test/x/%2e%2E/y", "!path segment"},
		{"https://${item}.example.com/a", "t1", "https://t1.example.com/a [t1.example.com]"},
		{"https://${item}.example.com/a", "other.test/", "!change the meaning"},
		{"https://${item}/a", "shop.test/admin", "!change the meaning"},
		{"${vars.shop}${item}", ".other.test", "https://shop.test.other.test [shop.test.other.test]"},
		{"${vars.shop}${item}", "@other.test", "!no user"},
		{"${secrets.BASE}${item}", "/a", "!cannot both"},
		{"${secrets.BASE}.${item}", "a", "!cannot both"},
		{"${secrets.BASE}://${item}/", "a", "!cannot both"},
		{"${secrets.BASE}/${item}", "a/b", "https://hook.test/a%2Fb []"},
		{"${secrets.URL}&id=${item}", "a&b", "https://hook.test/send?token=t&id=a%26b []"},
		{"https://u:${secrets.A}@h.test/${secrets.A}?k=${secrets.A}", "", "https://u:a%2Fb%2Bc%20d%3A%40@h.test/a/b%2Bc%20d:@?k=a%2Fb%2Bc%20d%3A%40 []"},
		{"amqp://${secrets.LOGIN}@h.test/?${secrets.QUERY}", "", "amqp://me:p%40ss@h.test/?a=1&b=2 []"},
	} {
		var v any
		var hosts []string
		template, err := ParseURL(c.source, outsideScope)
		if err == nil {
			env := testEnv()
			env[Item] = c.item
			v, hosts, err = send(template, env)
		}
		check(t, c, fmt.Sprintf("%v %v", v, hosts), err, c.want)
	}
	template, _ := ParseURL("${item}", testScope)
	_, err := template.Render(&Env{Item: "https://other.test"})
	check(t, "render", nil, err, "!cannot choose the host")
}

var urlData = rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.StringN(0, 2, -1), rapid.SampledFrom([]string{
	"/", "?", "#", "&", "=", "@", ":", ".", "..", "%2e", "\\", "https://", "other.test", "8", "${secrets.A}",
})), 0, 4), func(pieces []string) string { return strings.Join(pieces, "") })

func TestRunDataStaysInItsPlace(t *testing.T) {
	template, _ := ParseURL("${vars.shop}/a/${item}/b?q=${item}&r=1", outsideScope)
	rapid.Check(t, func(t *rapid.T) {
		env, data := testEnv(), urlData.Draw(t, "data")
		env[Item] = data
		v, hosts, err := send(template, env)
		if refuse := data == "" || data == "." || data == ".."; refuse != (err != nil) {
			t.Fatalf("got %v, %v", v, err)
		} else if refuse {
			return
		}
		u, err := url.Parse(v.(string))
		if err != nil || hosts != nil || u.Host != "shop.test" || u.Path != "/a/"+data+"/b" ||
			strings.Count(u.EscapedPath(), "/") != 3 || u.Query().Get("q") != data || len(u.Query()) != 2 {
			t.Fatalf("got %v, %v, %v", v, hosts, err)
		}
	})
}

func TestEveryChosenHostIsReported(t *testing.T) {
	sources := rapid.SampledFrom([]string{
		"${item}", "${item}${index}", "${item}/${index}", "https://${item}", "https://${item}.test/${index}",
		"${vars.shop}${item}", "${vars.shop}:${item}/a", "https:${item}", "https:/${item}/${index}", "${item}://${index}",
	})
	rapid.Check(t, func(t *rapid.T) {
		template, _ := ParseURL(sources.Draw(t, "source"), outsideScope)
		env := testEnv()
		env[Item], env[Index] = urlData.Draw(t, "item"), urlData.Draw(t, "index")
		v, hosts, err := send(template, env)
		if err != nil {
			return
		}
		if u, err := url.Parse(v.(string)); err == nil && strings.ToLower(u.Host) != strings.Join(hosts, " ") {
			t.Fatalf("%s reports %q", v, hosts)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add("${vars.shop}/a/${item}?k=${secrets.A}", "../x")
	f.Add(`$${ ค่า ${{a: "}"}.a} ${item}`, "${secrets.A}")
	f.Add("https://u:${secrets.A}@${item}", "h")
	f.Fuzz(func(t *testing.T, source, item string) {
		for _, parse := range []func(string, Scope) (*Template, error){ParseText, ParseURL} {
			template, err := parse(source, outsideScope)
			if err != nil {
				if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Offset < 0 || syntax.Offset > len(source) {
					t.Fatalf("got %#v", err)
				}
				continue
			}
			env := testEnv()
			env[Item] = item
			sealed, _ := template.Seal(env)
			stored, err := Decode(Encode(sealed.Value))
			if err == nil {
				_, err = Unseal(stored, sealed.Splices, func(string) (string, error) { return "s", nil })
			}
			if err != nil {
				t.Fatalf("%#v: %v", sealed, err)
			}
		}
	})
}
