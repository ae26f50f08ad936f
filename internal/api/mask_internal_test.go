package api

import (
	"path/filepath"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/store"
)

func TestAStoredEventIsAnsweredEvenIfMaskingCannotRead(t *testing.T) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "baton.db"))
	if err != nil {
		t.Fatal(err)
	}
	db.Close()
	s := &Server{}
	s.Store, s.Mask = db, []string{"phone"}

	entity, letter := core.EntityKey("m", "1"), core.FirstID(1).String()
	moved, err := maskAnswer(t.Context(), s, Moved{State: "open", Data: []byte(`{"tel": "5550100"}`), entity: entity})
	if err != nil || moved.State != "open" || string(moved.Data) != `{"tel":"***"}` {
		t.Errorf("got %s %s, %v", moved.State, moved.Data, err)
	}
	if got, err := maskAnswer(t.Context(), s, rejection{"5550100", entity}); err != nil || got.Reason != Masked {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := maskAnswer(t.Context(), s, Accepted{DeadLetters: []Missed{{letter, "5550100"}}}); err != nil || got.DeadLetters[0] != (Missed{letter, Masked}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := maskAnswer(t.Context(), s, DeadLetter{ID: letter, Reason: "5550100"}); err == nil {
		t.Errorf("a read was answered with %+v", got)
	}
}
