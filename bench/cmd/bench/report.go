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

func (b *benchmark) report(lines []line) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\nMedians of interleaved rounds, taken in %s. The second table says how many.\n", time.Since(b.began).Round(time.Second))
	if b.scale != 1 {
		fmt.Fprintf(&out, "**Sizes are %g times those in the titles, so the verdicts are only a hint.**\n", b.scale)
	}
	header(&out, "Workload", "Store", "Baton", "Against", "Ratio", "Must reach", "Aim")
	for _, l := range lines {
		cells(&out, b.lineCells(l)...)
	}
	header(&out, "Driver", "Rounds", "Per second", "Lowest to highest", "Serial p50, ms", "CPU per operation, µs")
	for _, j := range b.jobs {
		if len(b.results[j]) > 0 && b.failed[j] == nil {
			cells(&out, b.jobCells(j)...)
		}
	}
	out.WriteString("\n")
	for _, note := range slices.Concat(b.gaps(), b.environment()) {
		fmt.Fprintf(&out, "- %s\n", strings.Join(strings.Fields(note), " "))
	}
	return out.String()
}

func (b *benchmark) lineCells(l line) []string {
	value := median(b.samples(l.of, l.store))
	judged, unit := value, l.of.unit
	var against, ratio string
	if c := l.against; c.ratio != nil {
		other, peer := b.lowest(c.figures, l.store)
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
func (b *benchmark) lowest(figures []figure, on store) (least float64, peer string) {
	least = unknown
	for _, f := range figures {
		if n := b.lacks(f.job.on(on)); n != nil && n.optional {
			continue
		}
		value := median(b.samples(f, on))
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

func (b *benchmark) jobCells(j job) []string {
	rates := b.samples(rate(j), j.store)
	var spread string
	if len(rates) > 1 {
		spread = number(slices.Min(rates), "") + " to " + number(slices.Max(rates), "")
	}
	byProcess := map[string][]float64{}
	for _, result := range b.results[j] {
		for process, micros := range result.CPUMicros {
			byProcess[process] = append(byProcess[process], float64(micros))
		}
	}
	var cpu []string
	for _, process := range slices.Sorted(maps.Keys(byProcess)) {
		cpu = append(cpu, fmt.Sprintf("%s %.0f", process, median(byProcess[process])))
	}
	return []string{
		"`" + b.label(j) + "`", strconv.Itoa(len(b.results[j])), number(median(rates), ""), spread,
		number(median(b.samples(p50(j), j.store)), ""), strings.Join(cpu, ", "),
	}
}

// samples returns a figure from each round. A job that failed in any round has
// none, and a driver leaves at zero what it did not measure.
func (b *benchmark) samples(f figure, on store) (values []float64) {
	j := f.job.on(on)
	if b.failed[j] != nil {
		return nil
	}
	for _, result := range b.results[j] {
		if value := f.read(result); value > 0 {
			values = append(values, value)
		}
	}
	return values
}

// gaps explains the blanks.
func (b *benchmark) gaps() (notes []string) {
	for _, n := range allNeeds {
		if err := b.found[n].err; err != nil {
			notes = append(notes, fmt.Sprintf("Not measured, %s: %v.", n.name, err))
		}
	}
	for _, j := range b.jobs {
		if err := b.failed[j]; err != nil {
			notes = append(notes, fmt.Sprintf("**Failed**, `%s`: %v", b.label(j), err))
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
