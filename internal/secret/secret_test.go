package secret

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"baton.example/baton/internal/expr"
)

func holding(secrets map[string]string) *Source {
	s := &Source{values: map[string][]string{}}
	for name, value := range secrets {
		s.remember(name, value)
	}
	return s
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestLookup(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	t.Setenv("BATON_SECRET_PLAIN", "from-the-variable")
	t.Setenv("BATON_SECRET_FILED_FILE", file)
	t.Setenv("BATON_SECRET_MISPLACED_FILE", "the-secret-itself")
	s := FromEnv()

	if got := s.Scrub("is from-the-variable", nil); got != "is ${secrets.PLAIN}" {
		t.Errorf("before any lookup, Scrub = %q", got)
	}
	if got, err := s.Lookup("PLAIN"); got != "from-the-variable" {
		t.Errorf("PLAIN = %q, %v", got, err)
	}
	for content, want := range map[string]string{"first\n": "first", "\uFEFFsecond\r\n": "second"} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := s.Lookup("FILED"); got != want {
			t.Errorf("FILED = %q, %v; want %q", got, err, want)
		}
	}
	if got := s.Scrub("first second", []string{"FILED"}); got != "${secrets.FILED} ${secrets.FILED}" {
		t.Errorf("after a rotation, Scrub = %q", got)
	}
	for name, want := range map[string]string{"ABSENT": "BATON_SECRET_ABSENT", "MISPLACED": "BATON_SECRET_MISPLACED_FILE"} {
		if _, err := s.Lookup(name); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "itself") {
			t.Errorf("%s: error = %v, want one that names %s", name, err, want)
		}
	}
}

func TestRender(t *testing.T) {
	t.Setenv("BATON_SECRET_PASS", "pw")
	template, err := expr.ParseText("amqp://app:${secrets.PASS}@${vars.host}/", expr.ScopeOf(expr.Vars, expr.Secrets))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := FromEnv().Render(template, map[string]any{"host": "mq"}); got != "amqp://app:pw@mq/" {
		t.Errorf("Render = %q, %v", got, err)
	}
}

func TestScrub(t *testing.T) {
	s := holding(map[string]string{
		"PIN": "4711", "PW": "ab", "TOKEN": "tok/en+é😀<1> 23456", "AUTH": "Bearer abcd1234",
		"KEY": "acct12345678901:Zm9vYmFyYmF6.cXV4", "ONE": "7",
		"LEFT": "aaaaaabbbbbbcccccc", "RIGHT": "bbbbbbccccccdddddd",
		"HOOK": "https://bot:p%40ss@chat.example/notifications/T024BE7LD?key=693a91f6&v=2",
	})
	tests := []struct {
		name     string
		in, want any
		used     string
	}{
		{"short and unused", "order 4711", "order 4711", ""},
		{"short and used", "pin 4711.", "pin ${secrets.PIN}.", "PIN"},
		{"number", expr.Number("4711"), "${secrets.PIN}", "PIN"},
		{"key", map[string]any{"4711": []any{true, "4711"}, "n": nil}, map[string]any{"${secrets.PIN}": []any{true, "${secrets.PIN}"}, "n": nil}, "PIN"},
		{"long and unused", "(tok/en+é😀<1> 23456)", "(${secrets.TOKEN})", ""},
		{"lower-case percent", "?t=tok%2fen%2b%c3%a9%f0%9f%98%80%3c1%3e%2023456&", "?t=${secrets.TOKEN}&", ""},
		{"ASCII JSON", `"tok\/en+\u00e9\ud83d\ude00<1> 23456"`, `"${secrets.TOKEN}"`, ""},
		{"tiny Basic password", "got Basic " + b64("user:ab"), "got Basic ${secrets.PW}", "PW"},
		{"token without its scheme", "bad token abcd1234", "bad token ${secrets.AUTH}", "AUTH"},
		{"one byte", "key=7", "key=${secrets.ONE}", "ONE"},
		{"cut short", "Duplicate entry 'acct12345678901:Zm9vY' for key", "Duplicate entry '${secrets.KEY}' for key", "KEY"},
		{"cut short after a word", "bad key acct12345678901:...", "bad key ${secrets.KEY}...", "KEY"},
		{"a secret's first word", "account acct12345678901.", "account acct12345678901.", "KEY"},
		{"a token that begins alike", "acct12345678901:Zm9vYmF.bmV3", "acct12345678901:Zm9vYmF.bmV3", "KEY"},
		{"the beginning of a URL", "https://bot:p", "https://bot:p", "HOOK"},
		{"overlap", "aaaaaabbbbbbccccccdddddd", "${secrets.LEFT}${secrets.RIGHT}", ""},
		{"parts of a URL", "p@ss /notifications/T024BE7LD 693a91f6 v=2", "${secrets.HOOK} /notifications/${secrets.HOOK} ${secrets.HOOK} v=2", "HOOK"},
	}
	for _, test := range tests {
		before := string(expr.Encode(test.in))
		if got := s.Scrub(test.in, []string{test.used}); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
		if string(expr.Encode(test.in)) != before {
			t.Errorf("%s: the input was changed", test.name)
		}
	}
}

func TestScrubLeavesCleanValuesAlone(t *testing.T) {
	var value any = map[string]any{"list": []any{"text", expr.Number("1")}}
	for _, s := range []*Source{holding(nil), holding(map[string]string{"A": "a-long-enough-secret"})} {
		if reflect.ValueOf(s.Scrub(value, nil)).Pointer() != reflect.ValueOf(value).Pointer() {
			t.Error("a clean value was copied")
		}
		if n := testing.AllocsPerRun(10, func() { s.Scrub(value, nil) }); n != 0 {
			t.Errorf("a clean value cost %v allocations", n)
		}
	}
}

func TestNoSpellingSurvives(t *testing.T) {
	inJSON := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	spellings := []func(string) string{url.QueryEscape, url.PathEscape, strconv.Quote, strconv.QuoteToASCII, inJSON, html.EscapeString}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`Z[a-z0-9 "\\/+<>=é😀\n]{10,30}Q`).Draw(t, "secret")
		text := value
		if rapid.Bool().Draw(t, "base64") {
			text = b64(rapid.StringMatching(`[a-z]{0,5}:`).Draw(t, "user") + value)
		}
		text = rapid.SampledFrom(spellings).Draw(t, "spelling")(text)
		if rapid.Bool().Draw(t, "in JSON") {
			text = inJSON(text)
		}
		got, _ := holding(map[string]string{"S": value}).Scrub(text, nil).(string)
		if rest := strings.NewReplacer("${secrets.S}", "", "%3D", "", `"`, "", `\`, "").Replace(got); rest != "" {
			t.Fatalf("%s became %s", text, got)
		}
	})
}
