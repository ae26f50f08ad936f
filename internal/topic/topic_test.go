package topic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, key string
		want         bool
	}{
		{"a.b", "a.b", true}, {"a.b", "a.B", false}, {"a.*", "a.b", true}, {"a.*", "a", false},
		{"a.*", "a.b.c", false}, {"a.#", "a", true}, {"#.c", "a.b.c", true}, {"a.#.#.b", "a.b", true},
		{"a.*.b", "a..b", true}, {"a.*", "a.", true}, {"*", "", false}, {"#", "", true}, {"", "", true},
		{"", "a", false}, {"*.*", ".", true}, {"a.b", "a.*", false}, {"订单.*", "订单.创建", true},
		{strings.Repeat("#.a.", 60) + "b", strings.Repeat("a.", 126) + "c", false},
	} {
		if got := Match(c.pattern, c.key); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.key, got)
		}
	}
}

func TestOverlap(t *testing.T) {
	for patterns, want := range map[[2]string]bool{
		{"a.b", "a.b"}: true, {"a.*", "*.b"}: true, {"a.#", "#.b"}: true, {"#", ""}: true,
		{"a.b", "a.c"}: false, {"a.*", "b.#"}: false, {"*.*", "*"}: false, {"*", ""}: false,
	} {
		if Overlap(patterns[0], patterns[1]) != want || Overlap(patterns[1], patterns[0]) != want {
			t.Errorf("%q: want %v", patterns, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for pattern, ok := range map[string]bool{
		"a.*.#": true, "a..b": true, strings.Repeat("a", 255): true,
		"order*": false, "a.##": false, strings.Repeat("a", 256): false,
	} {
		if err := Check(pattern); (err == nil) != ok {
			t.Errorf("Check(%q) = %v", pattern, err)
		}
	}
}

// matches is the definition, written without regard to speed.
func matches(pattern, key []string) bool {
	if len(pattern) == 0 {
		return len(key) == 0
	}
	if pattern[0] == "#" {
		return matches(pattern[1:], key) || len(key) > 0 && matches(pattern, key[1:])
	}
	return len(key) > 0 && (pattern[0] == "*" || pattern[0] == key[0]) && matches(pattern[1:], key[1:])
}

func TestIndexAgreesWithDefinition(t *testing.T) {
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "", "*", "#"}), 0, 6).
		Filter(func(w []string) bool { return !slices.Equal(w, []string{""}) })
	rapid.Check(t, func(t *rapid.T) {
		key := words.Draw(t, "key")
		var index Index[int]
		var want []int
		for i, pattern := range rapid.SliceOfN(words, 0, 60).Draw(t, "patterns") {
			index.Add(strings.Join(pattern, "."), i)
			if matches(pattern, key) {
				want = append(want, i)
			}
		}
		if got := index.Match(strings.Join(key, ".")); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func BenchmarkIndex(b *testing.B) {
	for _, others := range []int{0, 10_000} {
		var index Index[int]
		index.Add("order.#", 0)
		for i := range others {
			index.Add(fmt.Sprintf("topic%d.*.#", i), i)
		}
		b.Run(fmt.Sprint(others), func(b *testing.B) {
			for b.Loop() {
				index.Match("order.paid.eu")
			}
		})
	}
}
