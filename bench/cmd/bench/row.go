package main

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/bench/harness"
)

const baton = "baton"

// store is a database that Baton runs on.
type store string

const (
	sqlite   store = "sqlite"
	postgres store = "postgres"
)

// job is one way to call a driver. Rows that name equal jobs share their rounds.
type job struct {
	peer, args string
	// n is the driver's -n at full scale.
	n int
	// filledBy, if set, is the workload that fills the store on a copy of which Baton starts.
	filledBy string
	// once marks a long job whose figure does not depend on the machine's speed.
	once  bool
	store store
}

// on returns the job as it runs for a line about the given store.
func (j job) on(s store) job {
	if j.peer == baton {
		j.store = s
	}
	return j
}

// figure is one number in the results of a job.
type figure struct {
	job  job
	unit string
	read func(harness.Result) float64
}

// comparison sets Baton's figure against the lowest of some others.
type comparison struct {
	name    string
	figures []figure
	unit    string
	ratio   func(baton, other float64) float64
}

func times(name string, other figure) comparison {
	return comparison{name, []figure{other}, "x", func(baton, other float64) float64 { return baton / other }}
}

func percent(name string, other figure) comparison {
	return comparison{name, []figure{other}, "%", func(baton, other float64) float64 { return 100 * baton / other }}
}

func timesLower(name string, others ...figure) comparison {
	return comparison{name, others, "x lower", func(baton, other float64) float64 { return other / baton }}
}

// goal bounds a row's ratio or, in a row with no comparison, its figure. The zero goal is none.
type goal struct {
	bound float64
	upper bool
}

func atLeast(bound float64) goal { return goal{bound, false} }
func atMost(bound float64) goal  { return goal{bound, true} }

func (g goal) metBy(value float64) bool {
	if g.upper {
		return value <= g.bound
	}
	return value >= g.bound
}

// row is one entry of the table. It prints a line for each store, or for only one.
type row struct {
	group, id, title string
	only             store
	of               figure
	against          comparison
	must, aim        goal
}

// line is a row on one store.
type line struct {
	row
	store store
}

// choose returns the lines of the rows that the names select.
func choose(names []string, stores []store) ([]line, error) {
	selects := func(name string, r row) bool { return name == "all" || name == r.group || name == r.id }
	for _, name := range names {
		if !slices.ContainsFunc(table, func(r row) bool { return selects(name, r) }) {
			return nil, fmt.Errorf("no row is called %q; there are %s", name, rowNames())
		}
	}
	var lines []line
	for _, r := range table {
		if !slices.ContainsFunc(names, func(name string) bool { return selects(name, r) }) {
			continue
		}
		for _, s := range stores {
			if r.only == "" || r.only == s {
				lines = append(lines, line{r, s})
			}
		}
	}
	return lines, nil
}

// rowNames lists the groups, each with its ids.
func rowNames() string {
	var groups []string
	ids := map[string][]string{}
	for _, r := range table {
		groups, ids[r.group] = appendNew(groups, r.group), appendNew(ids[r.group], r.id)
	}
	for i, group := range groups {
		groups[i] = fmt.Sprintf("%s (%s)", group, strings.Join(ids[group], ", "))
	}
	return strings.Join(groups, ", ") + " and all"
}

// jobsOf returns each job that the lines need once, with those that are compared close together.
func jobsOf(lines []line) (jobs []job) {
	for _, l := range lines {
		jobs = appendNew(jobs, l.of.job.on(l.store))
		for _, f := range l.against.figures {
			jobs = appendNew(jobs, f.job.on(l.store))
		}
	}
	return jobs
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
