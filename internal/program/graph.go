package program

import "slices"

// Graph holds, for each of some steps, states or definitions, those that it leads to.
type Graph[T comparable] map[T][]T

// Add adds edges.
func (g Graph[T]) Add(from T, to ...T) { g[from] = append(g[from], to...) }

// Reach returns some nodes and all that they lead to.
func (g Graph[T]) Reach(from ...T) map[T]bool {
	return Reach(func(node T) []T { return g[node] }, from...)
}

// Reach is Graph.Reach for edges that a function gives. It asks once about each node, nearest first.
func Reach[T comparable](next func(T) []T, from ...T) map[T]bool {
	found := map[T]bool{}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		if node := pending[0]; !found[node] {
			found[node], pending = true, append(pending, next(node)...)
		}
	}
	return found
}
