package spec_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

var update = flag.Bool("update", false, "rewrite docs/baton.schema.json")

const (
	vars = "kind: vars\nname: v\nvalues:\n"
	flow = "kind: flow\nname: f\non:\n- event: e\n"
)

func parse(text string) ([]*spec.Document, spec.Problems) {
	return spec.Parse(spec.Limits{}, spec.File{Text: []byte(text)})
}

func one(t rapid.TB, text string) *spec.Document {
	t.Helper()
	docs, problems := parse(text)
	if len(problems) > 0 || len(docs) != 1 {
		t.Fatalf("%q gave %d documents and problems:\n%v", text, len(docs), problems)
	}
	return docs[0]
}

func values(doc *spec.Document) string {
	return string(expr.Encode(doc.Body.(*spec.Vars).Values.Data()))
}

func TestValuesStayAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"a: [+8613800001111, 013800, 0755, 2027-01-02, NO, 0x1F, 1_000, 12:30, .inf]": `{"a":["+8613800001111","013800","0755","2027-01-02","NO","0x1F","1_000","12:30",".inf"]}`,
		"on: [12345678901234567890, 1.10, true, ~, '5']":                              `{"on":[12345678901234567890,1.10,true,null,"5"]}`,
		"a: x.y # producers send {id, data}":                                          `{"a":"x.y"}`,
		"a: ${x} # was ${y}":                                                          `{"a":"${x}"}`,
		"a: 5 #limit":                                                                 `{"a":5}`,
		"a: x   #aligned":                                                             `{"a":"x"}`,
		`a: "订单 #${id} 超时"`:                                                           `{"a":"订单 #${id} 超时"}`,
		"a: 注意：他说“好”了":                                                                `{"a":"注意：他说“好”了"}`,
		"a: &x {p: 1, q: 2}\n  b: {q: 3, <<: *x}":                                     `{"a":{"p":1,"q":2},"b":{"p":1,"q":3}}`,
		"a: |\n    --- #1":                                                            `{"a":"--- #1\n"}`,
	} {
		if got := values(one(t, vars+"  "+typed)); got != want {
			t.Errorf("%s gave %s, want %s", typed, got, want)
		}
	}
}

func TestSameMeaningSameHash(t *testing.T) {
	clean := vars + "  a: 😀 # kept\n"
	want := one(t, clean)
	for _, text := range []string{
		"\ufeff" + clean,
		strings.ReplaceAll(clean, "\n", "\r\n"),
		"---\n" + clean + "---\n# nothing\n...\n",
		strings.ReplaceAll(clean, "\n", " \n"),
		"%YAML 1.1\n---\n" + clean,
		"name: 'v'\nvalues: {a: 😀}   # kept\nkind: vars",
	} {
		got := one(t, text)
		if got.Hash != want.Hash || one(t, got.Source).Hash != want.Hash {
			t.Errorf("%q, stored as %q, differs from the clean file", text, got.Source)
		}
	}
	const asJSON = "[{\n\t\"kind\": \"vars\", \"name\": \"v\", \"values\": {\"a\": \"\\ud83d\\ude00\"}}]"
	if one(t, asJSON).Hash != one(t, vars+"  a: 😀").Hash {
		t.Error("JSON and YAML have different hashes")
	}
	if one(t, vars+"  a: 😀 # edited").Hash == want.Hash || one(t, "# about v\n"+clean).Hash == want.Hash {
		t.Error("an edited comment leaves the hash as it was")
	}
	const machine = "kind: machine\nname: m\ntransitions: [{from: a, event: e}]\nstates: "
	if one(t, machine+"{a: {}, b: {}}").Hash == one(t, machine+"{b: {}, a: {}}").Hash {
		t.Error("reordered states leave the hash as it was")
	}
	if docs, _ := parse(flow + "---\n# about v\n" + clean); docs[1].Source != "# about v\n"+clean {
		t.Errorf("the source is %q", docs[1].Source)
	}
	if one(t, vars+"  a: 1").Hash == one(t, vars+"  a: '1'").Hash {
		t.Error("a number and a string have one hash")
	}
}

func TestProblems(t *testing.T) {
	bomb := vars + "  a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ text, at, says string }{
		{flow + "  when: !payload.ok", "5:9", "put it in quotes"},
		{flow + "  when: ! payload.ok", "5:9", "put it in quotes"},
		{flow + "  when: &x ! payload.ok", "5:12", "put it in quotes"},
		{flow + "  when: !(a || b)", "5:9", "put it in quotes"},
		{flow + "  when:", "5:8", "when is empty"},
		{flow + "  when: ''", "5:9", "when is empty"},
		{flow + "  when: count(payload.lines, # > 1) > 0", "5:30", "put it in quotes"},
		{vars + "  body: 订单 #${payload.id} 超时", "4:12", "put it in quotes"},
		{vars + "  body: one\n    ticket #12", "5:12", "put it in quotes"},
		{vars + "  channel: #general", "4:12", "put it in quotes"},
		{vars + "  a: ${count(x, # > 1)}", "4:17", "put it in quotes"},
		{vars + "  a: {b: ${x}}", "4:10", "put it in quotes"},
		{vars + "\ta: 1", "4:1", "not tabs"},
		{vars + "  a: 5000\u00a0", "4:6", "invisible"},
		{"```yaml\n" + vars, "1:1", "Markdown fence"},
		{vars + "  a: “x”", "4:6", "smart quotes"},
		{vars + "  a:\n    b：1", "5:5", "full-width colon"},
		{"kind：vars\nname: v", "1:5", "full-width colon"},
		{"kind: vars\nname：v\nvalues: {}", "2:5", "full-width colon"},
		{vars + "  a: 1\n\u3000b: 1", "5:1", "full-width"},
		{vars + "  a: 1\n  a: 2", "5:3", "already set on line 4"},
		{`{"kind": "vars", "名": 1, "名": 2}`, "1:26", "already set"},
		{vars + "  a: \xff", "4:6", "not UTF-8"},
		{vars + "  a: 1\n---\n" + vars + "  b: 1", "7:7", "also defined at 2:7"},
		{flow + "priorty: 1", "5:1", `did you mean "priority"`},
		{flow + "enabled: no", "5:10", "true or false"},
		{flow + "overlap: queu", "5:10", `did you mean "queue"`},
		{flow + "steps: [{id: a, each: x, concurrency: 1001}]", "5:39", "1 to 1000"},
		{flow + "steps: [{fail: x}]", "5:9", `"id" is missing`},
		{"kind: flw", "1:7", `did you mean "flow"`},
		{"kind: flow\nname: a/b", "2:7", "cannot be a name"},
		{"kind: flow\nname: \"a\\0\"", "2:7", "cannot be a name"},
		{"kind: flow\nname: " + strings.Repeat("名", 67), "2:7", "the limit is 200"},
		{vars + "  a: " + strings.Repeat("x", 1<<20), "1:1", "the limit is 1048576"},
		{vars + "  a: " + strings.Repeat("[", 99) + strings.Repeat("]", 99), "4:104", "limit of 100"},
		{vars + "  a: " + strings.Repeat("[", 50000), "4:", "limit of 100"},
		{`{"a":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}", "1:105", "limit of 100"},
		{vars + "  a: &a [*a]", "4:", "limit of 100"},
		{bomb, "", "aliases expand"},
	} {
		_, problems := parse(c.text)
		if len(problems) != 1 || !strings.HasPrefix(problems.Error(), c.at) || !strings.Contains(problems.Error(), c.says) {
			t.Errorf("%.120q\n got %.400v\nwant %s: %s", c.text, problems, c.at, c.says)
		}
	}
}

func TestLimitsCanBeSet(t *testing.T) {
	for _, limits := range []spec.Limits{{Bytes: 20}, {Nesting: 2}} {
		if _, problems := spec.Parse(limits, spec.File{Text: []byte(vars + "  a: [1]")}); len(problems) != 1 {
			t.Errorf("%+v gave %v", limits, problems)
		}
	}
}

func TestAnyJSONStringSurvivesAndIsLocated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text") + "@"
		quoted, _ := json.Marshal(want)
		text := `{"kind":"vars","name":"v","values":{"a":` + string(quoted) + "}}"
		n := one(t, text).Body.(*spec.Vars).Values.Get("a")
		if n.Text != want {
			t.Fatalf("got %q", n.Text)
		}
		if at := n.PosAt(len(want) - 1); at.Line == 1 && at.Column != len([]rune(text))-3 {
			t.Fatalf("the @ of %s is said to be at %s", text, at)
		}
	})
}

func TestSchemaIsCurrent(t *testing.T) {
	const path = "../../docs/baton.schema.json"
	if *update {
		if err := os.WriteFile(path, spec.Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if committed, _ := os.ReadFile(path); !bytes.Equal(committed, spec.Schema()) {
		t.Error("docs/baton.schema.json is stale; run go test ./internal/spec -update")
	}
}

func TestSchemaAcceptsExamples(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../docs/baton.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(source string) error {
		var v any
		if err := yaml.Load([]byte(source), &v); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(v)
	}
	paths, _ := filepath.Glob("../../examples/*/*.yaml")
	for _, path := range append(paths, "../compile/testdata/shop.yaml", "../compile/testdata/desk.yaml") {
		text, _ := os.ReadFile(path)
		docs, problems := parse(string(text))
		if len(docs) == 0 || len(problems) > 0 {
			t.Fatalf("%s: %v", path, problems)
		}
		for _, doc := range docs {
			if err := validate(doc.Source); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if validate(flow+"steps: [{id: a, slep: 1s}]") == nil {
		t.Error("the schema accepts an unknown field")
	}
	if validate("kind: channel\nname: c\ntype: slack\nurl: x\nsign_name: x") == nil {
		t.Error("the schema accepts a setting of another type of channel")
	}
}
