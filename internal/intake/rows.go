package intake

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// rowBytes bounds a row.
const rowBytes = 64 << 10

// errOpenQuote refuses one line. Reading goes on at the next.
var errOpenQuote = invalid("it opens a quote and does not close it")

// rows reads CSV a line at a time, so that a stray quote costs no more than its own line.
type rows struct {
	text  *bufio.Reader
	comma rune
	// isEntry tells a row of its own from the rest of a cell that has line breaks.
	isEntry func(cells []string) bool
	// read counts the lines so far.
	read int
}

// next returns the next row, or io.EOF.
func (r *rows) next() ([]string, error) {
	raw, err := r.text.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, tooLarge("line %d is longer than the limit of %d bytes", r.read+1, rowBytes)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, within("the file cannot be read", err)
	case len(raw) == 0:
		return nil, io.EOF
	}
	r.read++
	line := string(raw)
	if !strings.Contains(line, `"`) {
		return r.split(line), nil
	}
	cells, err := r.parser(strings.NewReader(line)).Read()
	if errors.Is(err, csv.ErrBareQuote) {
		lenient := r.parser(strings.NewReader(line))
		lenient.LazyQuotes = true
		return lenient.Read()
	}
	switch {
	case err == nil:
		return cells, nil
	case strings.Count(line, `"`)%2 == 0: // as in: "no" he said
		return r.split(line), nil
	}
	return r.continued(line)
}

// continued reads a row whose quoted cell goes on after its first line.
func (r *rows) continued(first string) ([]string, error) {
	ahead, _ := r.text.Peek(rowBytes) // next meets any error again
	parser := r.parser(io.MultiReader(strings.NewReader(first), bytes.NewReader(ahead)))
	cells, err := parser.Read()
	if err != nil {
		return nil, errOpenQuote
	}
	rest := string(ahead[:int(parser.InputOffset())-len(first)])
	lines := slices.Collect(strings.Lines(rest))
	if slices.ContainsFunc(lines, func(line string) bool { return r.isEntry(r.split(line)) }) {
		return nil, errOpenQuote // what seems to close it is another stray quote
	}
	r.read += len(lines)
	_, err = r.text.Discard(len(rest))
	return cells, err
}

func (r *rows) split(line string) []string { return strings.Split(line, string(r.comma)) }

func (r *rows) parser(text io.Reader) *csv.Reader {
	parser := csv.NewReader(text)
	parser.Comma, parser.TrimLeadingSpace = r.comma, r.comma != '\t'
	return parser
}

// separator returns the first one in a file. Spreadsheets choose it by the user's locale.
func separator(start string) rune {
	if i := strings.IndexAny(start, ",;\t"); i >= 0 {
		return rune(start[i])
	}
	return ','
}
