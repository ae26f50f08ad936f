package store

import (
	"crypto/sha256"
	"slices"
)

// column holds integers or bytes, the only two types that writes use.
type column struct {
	name    string
	isBytes bool
}

func integer(name string) column { return column{name, false} }
func blob(name string) column    { return column{name, true} }

var (
	versionColumn = integer("version")
	bodyColumn    = blob("body")
	nameColumn    = blob("name")
)

// table describes a table of the migrations, so that its statements can be derived.
type table struct {
	name string
	key  []column
	// fields are its other columns, apart from a record's version and body.
	fields []column
	// A table of records has a body, and also a version if they can change.
	hasBody, hasVersion bool
	verbs               []verb
	// statements is indexed by verb.
	statements [verbCount]*statement
}

// verb is what a statement does to each row that it is given. Unless said
// otherwise, a row that is not as the verb expects is a conflict.
type verb int

// The verbs, in the order in which a transaction applies them to a table.
const (
	load    verb = iota // read the row, if present
	absent              // demand that there is no such row
	present             // demand that the row has this version
	remove              // delete it
	update              // replace its version and body
	rewrite             // replace its fields too
	discard             // delete it, if present
	insert              // add it
	ensure              // add it, if absent
	add                 // add its fields to those of the row, which starts from zeros
	vacant              // demand that no row has this name
	verbCount
)

func (v verb) String() string {
	return [...]string{"load", "absent", "present", "remove", "update", "rewrite", "discard", "insert", "ensure", "add", "vacant"}[v]
}

// lenient reports whether the verb accepts a row that it does not affect.
func (v verb) lenient() bool { return v == discard || v == ensure }

var recordVerbs = []verb{load, absent, present, remove, update, rewrite, insert}

var (
	events = &table{
		name: "events", key: []column{blob("identity")}, fields: []column{integer("seq")},
		hasBody: true, hasVersion: true, verbs: recordVerbs,
	}
	runs = &table{
		name: "runs", key: []column{integer("id")}, fields: []column{integer("status"), blob("name"), blob("keyed")},
		hasBody: true, hasVersion: true, verbs: recordVerbs,
	}
	entities = &table{
		name: "entities", key: []column{blob("identity")}, fields: []column{integer("id"), integer("status"), nameColumn},
		hasBody: true, hasVersion: true, verbs: append(slices.Clip(recordVerbs), vacant),
	}
	counts = &table{
		name: "counts", key: []column{blob("machine"), integer("minute"), blob("state")},
		fields: []column{
			integer("entered"), integer("exited"), integer("spent_ms"), integer("entities"), integer("overdue"), integer("rejected"),
		},
		verbs: []verb{discard, add},
	}
	pages = &table{
		name: "pages", key: []column{integer("run"), integer("n")},
		hasBody: true, verbs: recordVerbs,
	}
	deadLetters = &table{
		name: "dead_letters", key: []column{integer("id")},
		hasBody: true, hasVersion: true, verbs: recordVerbs,
	}
	cells = &table{
		name: "cells", key: []column{integer("family"), blob("name"), integer("n")},
		hasBody: true, hasVersion: true, verbs: recordVerbs,
	}
	tasks = &table{
		name: "tasks", key: []column{blob("lane"), integer("due"), blob("owner")},
		fields: []column{blob("full_lane"), blob("full_owner")},
		verbs:  []verb{discard, ensure},
	}
	tokens = &table{
		name: "tokens", key: []column{integer("id")},
		fields: []column{integer("created"), integer("expires"), blob("hash"), blob("name"), blob("role"), blob("actions"), blob("actor")},
		verbs:  []verb{remove, insert},
	}
	definitions = &table{
		name: "definitions", key: []column{blob("kind"), blob("name"), integer("version")},
		fields: []column{
			integer("revision"), integer("deleted"), integer("at"), blob("actor"), blob("hash"), blob("listens"), blob("source"),
		},
		verbs: []verb{insert},
	}
	dirHashes = &table{
		name: "dir_hashes", key: []column{blob("kind"), blob("name")}, fields: []column{blob("hash")},
		verbs: []verb{discard, insert},
	}
	settings = &table{
		name: "settings", key: []column{nameColumn}, fields: []column{blob("value")},
		verbs: []verb{ensure},
	}
	workers = &table{
		name: "workers", key: []column{blob("action"), nameColumn, integer("seen")},
		verbs: []verb{discard, ensure},
	}
	audit = &table{
		name:   "audit",
		fields: []column{integer("at"), blob("actor"), blob("action"), blob("target"), blob("detail")},
		verbs:  []verb{insert},
	}
)

// statement is one verb on one table.
type statement struct {
	// index is its place in statements.
	index int
	table *table
	verb  verb
	// Its arguments are the columns that it sets, and then those by which it finds the row.
	set, where, args []column
}

// statements lists every statement, in the order in which a transaction applies them.
// Counts come last, because every node wants the same few rows of them.
var statements = derive(events, runs, entities, pages, deadLetters, cells, tasks, tokens, definitions, dirHashes, settings, workers, audit, stats, counts)

func derive(tables ...*table) []*statement {
	var all []*statement
	for _, t := range tables {
		for _, v := range t.verbs {
			s := &statement{index: len(all), table: t, verb: v}
			switch v {
			case load, absent, discard:
				s.where = t.key
			case present, remove:
				s.where = slices.Concat(t.key, t.version())
			case update:
				s.set, s.where = t.content(), slices.Concat(t.key, t.version())
			case rewrite:
				s.set, s.where = slices.Concat(t.fields, t.content()), slices.Concat(t.key, t.version())
			case vacant:
				s.where = []column{nameColumn}
			case insert, ensure, add:
				s.set = slices.Concat(t.fields, t.content(), t.key)
			}
			s.args = slices.Concat(s.set, s.where)
			t.statements[v] = s
			all = append(all, s)
		}
	}
	return all
}

// onConflict is the end of an INSERT that accepts a row which is there already.
func (s *statement) onConflict() string {
	if s.verb != add {
		return "ON CONFLICT DO NOTHING"
	}
	return "ON CONFLICT (" + spell(s.table.key, "@", ", ") + ") DO UPDATE SET " + spell(s.table.fields, "@ = t.@ + excluded.@", ", ")
}

// version is the version column, if there is one.
func (t *table) version() []column {
	if t.hasVersion {
		return []column{versionColumn}
	}
	return nil
}

// content is the columns that every write of a record sets.
func (t *table) content() []column {
	if t.hasBody {
		return append(t.version(), bodyColumn)
	}
	return nil
}

// loaded is the SQL for the version and body of a record.
func (t *table) loaded() string {
	if t.hasVersion {
		return "t.version, t.body"
	}
	return "CAST(1 AS bigint), t.body"
}

// maxIndexed is the length of the longest text that is indexed as it is.
// PostgreSQL refuses index entries above some 2,700 bytes, and long ones slow any index.
const maxIndexed = 128

// indexed returns the form in which text is indexed. Long text ends in its
// digest and is one byte longer than maxIndexed, so no short text equals it.
func indexed(text []byte) []byte {
	if len(text) <= maxIndexed {
		return text
	}
	digest := sha256.Sum256(text)
	return slices.Concat(text[:maxIndexed+1-len(digest)], digest[:])
}

// unlessIndexed returns text if indexed loses some of it, and else nil.
func unlessIndexed(text []byte) []byte {
	if len(text) <= maxIndexed {
		return nil
	}
	return text
}
