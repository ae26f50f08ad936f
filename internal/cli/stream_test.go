package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"baton.example/baton/internal/api"
)

func TestAListIsPrintedAsItComes(t *testing.T) {
	s := newShell(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("cursor") != "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, `{"items": [{"id": "early"}], "next": "2"}`)
	}))
	defer server.Close()
	s.env["BATON_URL"] = server.URL
	out, _ := s.exits(exitUnavailable, "runs", "list", "--limit", "0")
	s.matches(out, `^ID .*\nearly\b`)
	out, _ = s.exits(exitUnavailable, "runs", "list", "--limit", "0", "--json")
	s.matches(out, `"id": "early"[^\]]*$`)
}

func TestJSONInPartsIsThatOfTheWhole(t *testing.T) {
	for _, parts := range [][][]string{{{}}, {{"a"}}, {{}, {"a", "<\u202e]"}, {}, {"c"}}} {
		var got, want strings.Builder
		whole := api.List[string]{Items: []string{}, Next: "7"}
		err := (&app{Out: &got}).printPages(func(yield func(api.List[string], error) bool) {
			for _, items := range parts {
				whole.Items = append(whole.Items, items...)
				yield(api.List[string]{Items: items, Next: "7"}, nil)
			}
		})
		if err != nil || (&app{Out: &want, json: true}).print(whole, nil) != nil || got.String() != want.String() {
			t.Errorf("got %s (%v), want %s", &got, err, &want)
		}
	}
}

func TestNothingIsSentOfInputWithALateMistake(t *testing.T) {
	s := served(t)
	good := strings.Repeat(`{"type": "ask"}`+"\n", 2000)
	s.stdin = good + `{"类": oops}`
	s.fails(exitFailed, `-:2001:7: not valid JSON`, "send", "--file", "-")
	s.fails(exitFailed, `late.jsonl:2001: an event is an object`, "send", "--file", s.write("late.jsonl", "\ufeff"+good+"7"))
	s.fails(exitFailed, `wide.jsonl:2: an event is an object`, "send", "--file", s.write("wide.jsonl", "\xff\xfe{\x00}\x00\n\x007\x00"))
	s.prints(`^ID[^\n]*\n$`, "runs", "list")
	s.prints(`^\[\]\n$`, "send", "--json", "--file", s.write("none.json", "[]"))
}

func TestAllDeadLettersAreReplayedOldestFirst(t *testing.T) {
	s := served(t)
	rule := func(key string) string {
		return s.write("f.yaml", "{kind: flow, name: f, key: payload."+key+", on: [{event: f}]}")
	}
	s.exits(exitOK, "apply", rule("typo"))
	const total = 2*lettersInRequest + 1
	for i := range total {
		s.stdin += fmt.Sprintf(`{"type": "f", "data": {"id": %d}}`, i)
	}
	s.exits(exitOK, "send", "--file", "-")
	s.exits(exitOK, "apply", rule("id"))
	s.prints(fmt.Sprintf("done for %d dead letters", total), "dead-letters", "replay", "--all")
	runs := jsonOf[api.List[api.Run]](s, "runs", "list", "--limit", "0").Items
	for i := range total {
		if key := runs[total-1-i].Key; key != fmt.Sprint(i) {
			t.Fatalf("run %d has the key %s", i, key)
		}
	}
}
