// Package topic matches keys against patterns as a RabbitMQ topic exchange does.
//
// Keys and patterns are words joined by dots. In a pattern, the word * stands
// for exactly one word and # for any number, none included. A word may be empty,
// so "a..b" has three; the empty key has none.
package topic

import (
	"fmt"
	"slices"
	"strings"
)

const maxBytes = 255

// Check reports whether pattern is one that a person can have meant.
func Check(pattern string) error {
	if len(pattern) > maxBytes {
		return fmt.Errorf("the pattern is %d bytes long; the limit is %d", len(pattern), maxBytes)
	}
	for word := range strings.SplitSeq(pattern, ".") {
		if len(word) > 1 && !Exact(word) {
			return fmt.Errorf("%q has a wildcard inside a word; * and # stand only for whole words between dots, as in order.* or order.#", word)
		}
	}
	return nil
}

// Exact reports whether a pattern has no wildcard, and so matches only itself.
func Exact(pattern string) bool { return !strings.ContainsAny(pattern, "*#") }

// Match reports whether key matches pattern. To match often, keep an [Index].
func Match(pattern, key string) bool {
	if Exact(pattern) {
		return pattern == key
	}
	var index Index[struct{}]
	index.Add(pattern, struct{}{})
	return len(index.Match(key)) > 0
}

// Overlap reports whether some key matches both patterns.
func Overlap(p, q string) bool {
	a, b := words(p), words(q)
	// met[i][j] says that a[:i] and b[:j] can stand for the same words.
	met := make([][]bool, len(a)+2)
	for i := range met {
		met[i] = make([]bool, len(b)+2)
	}
	met[0][0] = true
	for i := range len(a) + 1 {
		for j := range len(b) + 1 {
			switch {
			case !met[i][j]:
			case i < len(a) && a[i] == "#" || j < len(b) && b[j] == "#":
				met[i+1][j], met[i][j+1] = true, true
			case i < len(a) && j < len(b) && (a[i] == b[j] || a[i] == "*" || b[j] == "*"):
				met[i+1][j+1] = true
			}
		}
	}
	return met[len(a)][len(b)]
}

func words(pattern string) []string {
	if pattern == "" {
		return nil
	}
	return strings.Split(pattern, ".")
}

// Index finds the patterns that a key matches, at a cost that does not depend
// on patterns for other topics. The zero value is empty. Match is safe for
// concurrent use, as long as nothing calls Add.
type Index[T any] struct {
	root *node
	// words has the edges of all nodes, since most have one and a map of its own would dwarf it.
	words  map[edge]*node
	values []T
}

type edge struct {
	from *node
	word string
}

// A node is a prefix of some patterns.
type node struct {
	star  *node
	hash  *node
	loops bool  // the prefix ends in #, so it takes further words itself
	ends  []int // positions in values of the patterns that end here
}

// Add makes v a result for the keys that match pattern.
func (x *Index[T]) Add(pattern string, v T) {
	if x.root == nil {
		x.root, x.words = &node{}, map[edge]*node{}
	}
	n := x.root
	for _, word := range words(pattern) {
		n = x.child(n, word)
	}
	n.ends = append(n.ends, len(x.values))
	x.values = append(x.values, v)
}

func (x *Index[T]) child(n *node, word string) *node {
	switch word {
	case "*":
		if n.star == nil {
			n.star = &node{}
		}
		return n.star
	case "#":
		if n.hash == nil {
			n.hash = &node{loops: true}
		}
		return n.hash
	}
	if x.words[edge{n, word}] == nil {
		x.words[edge{n, word}] = &node{}
	}
	return x.words[edge{n, word}]
}

// Match returns the value of each Add whose pattern matches key, once, in the
// order they were added.
func (x *Index[T]) Match(key string) []T {
	// All live prefixes advance together, a word at a time, so nothing backtracks.
	var a, b [16]*node
	looping := map[*node]bool{}
	live, next := enter(a[:0], x.root, looping), b[:0]
	for rest, more := key, key != ""; more && len(live) > 0; {
		var word string
		word, rest, more = strings.Cut(rest, ".")
		for _, n := range live {
			if n.loops {
				next = append(next, n)
			}
			next = enter(next, x.words[edge{n, word}], looping)
			next = enter(next, n.star, looping)
		}
		live, next = next, live[:0]
	}

	found := make([]int, 0, 16)
	for _, n := range live {
		found = append(found, n.ends...)
	}
	if len(found) == 0 {
		return nil
	}
	slices.Sort(found)
	values := make([]T, len(found))
	for i, position := range found {
		values[i] = x.values[position]
	}
	return values
}

// enter adds n to live, and the #s after it, which need no word. A # stays live
// once entered, so it is the only kind of node that could be added twice.
func enter(live []*node, n *node, looping map[*node]bool) []*node {
	for ; n != nil && !looping[n]; n = n.hash {
		if n.loops {
			looping[n] = true
		}
		live = append(live, n)
	}
	return live
}
