package expr

import (
	"strconv"
	"strings"
	"testing"
)

func TestEqualExpressionsAreSharedOnlyWithinAScope(t *testing.T) {
	const source = "item.price > 5"
	first, err := Compile(source, ScopeOf(Item))
	if err != nil {
		t.Fatal(err)
	}
	template, err := ParseText("${"+source+"}", ScopeOf(Item))
	if err != nil || template.parts[0].expr != first {
		t.Errorf("a template compiled the same expression again: %v", err)
	}
	if _, err := Compile(source, ScopeOf(Payload)); err == nil || !strings.Contains(err.Error(), "item is not available") {
		t.Errorf("in a scope without item: got %v", err)
	}
}

func TestFewExpressionsAreKeptForSharing(t *testing.T) {
	s := shelf{exprs: map[spelling]*Expr{}}
	for i := range 3 * maxRecent {
		if s.put(spelling{source: strconv.Itoa(i)}, &Expr{}); len(s.exprs) > maxRecent {
			t.Fatalf("%d are kept", len(s.exprs))
		}
	}
	long := spelling{source: strings.Repeat("1", maxRecentSource+1)}
	if s.put(long, &Expr{}); s.get(long) != nil {
		t.Error("a long one is kept")
	}
}
