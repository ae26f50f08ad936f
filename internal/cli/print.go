package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// cellWidth is where a table cuts free text. --json has all of it.
const cellWidth = 100

// escape writes out the characters that could drive a terminal or reorder its
// text, except those in keep. It spells them as JSON does, so JSON keeps its meaning.
func escape(text, keep string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		switch {
		case !unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || strings.ContainsRune(keep, r):
			safe.WriteRune(r)
		case r == '\n':
			safe.WriteString(`\n`)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}

// escapeLines is escape for text that may span lines.
func escapeLines(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

// printf writes a line of results.
func (a *app) printf(format string, args ...any) {
	_, _ = fmt.Fprintln(a.Out, escapeLines(fmt.Sprintf(format, args...)))
}

// notef writes a line that is not part of the results.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.Err, escapeLines(fmt.Sprintf(format, args...)))
}

// print writes value as JSON under --json, and otherwise calls forPeople.
func (a *app) print(value any, forPeople func()) error {
	if !a.json {
		forPeople()
		return nil
	}
	text, err := indented(value, "")
	if err == nil {
		_, err = fmt.Fprintln(a.Out, text)
	}
	return err
}

// indented returns JSON that is safe for a terminal, with a prefix on all lines but the first.
func indented(value any, prefix string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	err := encoder.Encode(value)
	return escapeLines(strings.TrimSuffix(text.String(), "\n")), err
}

// jsonArray writes an array in parts, as print would write it whole.
type jsonArray[T any] struct {
	out io.Writer
	// before is the text that leads up to the array, and indent that of the line on which it opens.
	before, indent string
	opened         bool
}

func (j *jsonArray[T]) add(items []T) error {
	if len(items) == 0 {
		return nil
	}
	text, err := indented(items, j.indent)
	if err != nil {
		return err
	}
	lead := ","
	if !j.opened {
		lead, j.opened = j.before+"[", true
	}
	_, err = io.WriteString(j.out, lead+strings.TrimSuffix(text[len("["):], "\n"+j.indent+"]"))
	return err
}

func (j *jsonArray[T]) end(after string) error {
	rest := j.before + "[]"
	if j.opened {
		rest = "\n" + j.indent + "]"
	}
	_, err := io.WriteString(j.out, rest+after)
	return err
}

// row is one line of a table.
type row []string

// table writes rows in columns that line up on a terminal, wide characters included.
func (a *app) table(rows ...row) { a.tableOfWidths(nil, rows) }

// tableOfWidths goes on with a table whose columns have some widths so far, and returns their new ones.
func (a *app) tableOfWidths(widths []int, rows []row) []int {
	for _, cells := range rows {
		for i := range cells {
			cells[i] = escape(cells[i], "")
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if i < len(cells)-1 {
				widths[i] = max(widths[i], runewidth.StringWidth(cells[i]))
			}
		}
	}
	for _, cells := range rows {
		for i := range len(cells) - 1 {
			cells[i] = runewidth.FillRight(cells[i], widths[i])
		}
		a.printf("%s", strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	return widths
}

// fields writes the name and value pairs that have a value.
func (a *app) fields(pairs ...row) {
	var rows []row
	for _, pair := range pairs {
		if pair[1] != "" && pair[1] != "null" {
			rows = append(rows, row{pair[0] + ":", pair[1]})
		}
	}
	a.table(rows...)
}

// brief cuts free text to fit a table.
func brief(text string) string { return runewidth.Truncate(text, cellWidth, "...") }

// when writes a time in the local zone.
func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func number[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// count writes "1 run" or "2 runs".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func yes(is bool) string {
	if is {
		return "yes"
	}
	return ""
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
