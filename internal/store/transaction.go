package store

import (
	"iter"
	"strings"
)

// transaction is a write as plain data: the rows to give to each statement.
type transaction struct {
	// revision, if not negative, must be the latest revision of the definitions.
	revision int64
	// saves says that the transaction may change that revision.
	saves bool
	// alone says that its node holds the lock that the transaction would wait for.
	alone bool
	// steps is indexed like statements, with nil for those that are not needed.
	steps []*step
}

const anyRevision = -1

// revisionQuery gives the latest revision of the definitions.
const revisionQuery = `SELECT coalesce((SELECT revision FROM definitions ORDER BY revision DESC LIMIT 1), 0)`

func newTransaction(revision int64) *transaction {
	return &transaction{revision: revision, steps: make([]*step, len(statements))}
}

// row starts a row for a statement. The caller adds a value for each of the statement's args.
func (tx *transaction) row(t *table, v verb) *step {
	statement := t.statements[v]
	s := tx.steps[statement.index]
	if s == nil {
		s = &step{statement: statement, values: make([]values, len(statement.args))}
		tx.steps[statement.index] = s
	}
	s.rows++
	s.next = 0
	return s
}

// all yields the steps that have rows, in order.
func (tx *transaction) all() iter.Seq[*step] {
	return func(yield func(*step) bool) {
		for _, s := range tx.steps {
			if s != nil && !yield(s) {
				return
			}
		}
	}
}

// step is a statement and its rows, kept by column.
type step struct {
	*statement
	rows   int
	values []values
	// size is the length of all its bytes.
	size int
	// next is the argument that the last row needs next.
	next int
}

// values is one column of a step. Its type decides which slice is used.
type values struct {
	ints  []int64
	blobs [][]byte
}

func (s *step) int(n int64) *step {
	v := &s.values[s.next]
	v.ints = append(v.ints, n)
	s.next++
	return s
}

// bytes adds a value, which is NULL if b is nil.
func (s *step) bytes(b []byte) *step {
	v := &s.values[s.next]
	v.blobs = append(v.blobs, b)
	s.size += len(b)
	s.next++
	return s
}

func (s *step) text(text string) *step { return s.bytes([]byte(text)) }

// spell writes a list of columns as SQL. In format, @ stands for a column's name.
func spell(columns []column, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = strings.ReplaceAll(format, "@", c.name)
	}
	return strings.Join(parts, separator)
}
