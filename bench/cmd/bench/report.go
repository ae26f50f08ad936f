package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// unknown stands for a figure that was not measured. It survives arithmetic, and prints as a blank.
var unknown = math.NaN()

var storeNames = map[store]string{sqlite: "SQLite", postgres: "PostgreSQL"}

func (s *session) report(lines []line) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\nMedians of interleaved rounds, taken in %s. The second table says how many.\n", time.Since(s.began).Round(time.Second))
	if s.scale != 1 {
		fmt.Fprintf(&out, "**Sizes are %g times those in the titles, so the verdicts are only a hint.**\n", s.scale)
	}
	header(&out, "Workload", "Store", "Baton", "Against", "Ratio", "Must reach", "Aim")
	for _, l := range lines {
		cells(&out, s.lineCells(l)...)
	}
	header(&out, "Driver", "Rounds", "Per second", "Lowest to highest", "Serial p50, ms", "CPU per operation, µs")
	for _, j := range s.jobs {
		if len(s.results[j]) > 0 && s.failed[j] == nil {
			cells(&out, s.jobCells(j)...)
		}
	}
	out.WriteString("\n")
	for _, note := range slices.Concat(s.gaps(), s.environment()) {
		fmt.Fprintf(&out, "- %s\n", strings.Join(strings.Fields(note), " "))
	}
	return out.String()
}

func (s *session) lineCells(l line) []string {
	value := median(s.samples(l.of, l.store))
	judged, unit := value, l.of.unit
	var against, ratio string
	if c := l.against; c.ratio != nil {
		other, peer := s.lowest(c.figures, l.store)
		judged, unit = c.ratio(value, other), c.unit
		against, ratio = c.name, number(judged, unit)
		if len(c.figures) > 1 && peer != "" {
			against += " (" + peer + ")"
		}
		if !math.IsNaN(other) {
			against += ": " + number(other, l.of.unit)
		}
	}
	return []string{
		l.title, storeNames[l.store], number(value, l.of.unit), against, ratio,
		l.must.verdict(judged, unit), l.aim.verdict(judged, unit),
	}
}

// lowest returns the least of the figures' medians. It is unknown if any is, optional peers aside.
func (s *session) lowest(figures []figure, on store) (least float64, peer string) {
	least = unknown
	for _, f := range figures {
		if n := s.lacks(f.job.on(on)); n != nil && n.optional {
			continue
		}
		value := median(s.samples(f, on))
		if math.IsNaN(value) {
			return unknown, ""
		}
		if peer == "" || value < least {
			least, peer = value, f.job.peer
		}
	}
	return least, peer
}

func (g goal) verdict(value float64, unit string) string {
	if g == (goal{}) {
		return ""
	}
	text := fmt.Sprintf("≥ %g%s", g.bound, unit)
	if g.upper {
		text = fmt.Sprintf("≤ %g%s", g.bound, unit)
	}
	switch {
	case math.IsNaN(value):
		return text
	case g.metBy(value):
		return text + ": met"
	}
	return text + ": **not met**"
}

func (s *session) jobCells(j job) []string {
	rates := s.samples(rate(j), j.store)
	var spread string
	if len(rates) > 1 {
		spread = number(slices.Min(rates), "") + " to " + number(slices.Max(rates), "")
	}
	byProcess := map[string][]float64{}
	for _, result := range s.results[j] {
		for process, micros := range result.CPUMicros {
			byProcess[process] = append(byProcess[process], float64(micros))
		}
	}
	var cpu []string
	for _, process := range slices.Sorted(maps.Keys(byProcess)) {
		cpu = append(cpu, fmt.Sprintf("%s %.0f", process, median(byProcess[process])))
	}
	return []string{
		"`" + s.label(j) + "`", strconv.Itoa(len(s.results[j])), number(median(rates), ""), spread,
		number(median(s.samples(p50(j), j.store)), ""), strings.Join(cpu, ", "),
	}
}

// samples returns a figure from each round. A job that failed in any round has
// none, and a driver leaves at zero what it did not measure.
func (s *session) samples(f figure, on store) (values []float64) {
	j := f.job.on(on)
	if s.failed[j] != nil {
		return nil
	}
	for _, result := range s.results[j] {
		if value := f.read(result); value > 0 {
			values = append(values, value)
		}
	}
	return values
}

// gaps explains the blanks.
func (s *session) gaps() (notes []string) {
	for _, n := range allNeeds {
		if err := s.found[n].err; err != nil {
			notes = append(notes, fmt.Sprintf("Not measured, %s: %v.", n.name, err))
		}
	}
	for _, j := range s.jobs {
		if err := s.failed[j]; err != nil {
			notes = append(notes, fmt.Sprintf("**Failed**, `%s`: %v", s.label(j), err))
		}
	}
	return notes
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return unknown
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// number prints at least three significant digits, with commas between thousands.
func number(value float64, unit string) string {
	switch {
	case math.IsNaN(value):
		return ""
	case value < 10:
		return fmt.Sprintf("%.2f%s", value, unit)
	case value < 100:
		return fmt.Sprintf("%.1f%s", value, unit)
	}
	return humanize.Comma(int64(math.Round(value))) + unit
}

func header(out *strings.Builder, titles ...string) {
	out.WriteString("\n")
	cells(out, titles...)
	out.WriteString(strings.Repeat("|---", len(titles)) + "|\n")
}

func cells(out *strings.Builder, texts ...string) {
	out.WriteString("| " + strings.Join(texts, " | ") + " |\n")
}
