package auth

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
)

func TestALinkHoldsOnlyAsItWasSigned(t *testing.T) {
	links, others := &Links{"https://b.example", []byte("key")}, &Links{key: []byte("another")}
	rapid.Check(t, func(t *rapid.T) {
		run := core.ID(rapid.Int64Min(1).Draw(t, "run"))
		link, _ := links.URL(run.String())
		token := strings.TrimPrefix(link, "https://b.example/a/")
		if got, ok := links.Verify(token); !ok || got != run {
			t.Fatalf("%s gave %s, %v", link, got, ok)
		}
		at := rapid.IntRange(0, len(token)-1).Draw(t, "at")
		changed := token[:at] + rapid.StringMatching(`\w?`).Draw(t, "letter") + token[at+1:]
		_, byAnother := others.Verify(token)
		if _, ok := links.Verify(changed); byAnother || ok != (changed == token) {
			t.Fatalf("%s passes as %s, or under another key", token, changed)
		}
	})
}

func TestALinkExpiresUnlessItsRunStillWaits(t *testing.T) {
	began := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	for status, want := range map[core.Status]bool{core.Waiting: false, core.Failed: true, core.Succeeded: true} {
		run := &core.Run{ID: core.FirstID(core.TimeOf(began)), Status: status}
		if LinkExpired(run, began.AddDate(0, 0, 6)) || LinkExpired(run, began.AddDate(0, 0, 8)) != want {
			t.Errorf("the link of a run that is %s should work for a week, and then expire: %v", status, want)
		}
	}
}
