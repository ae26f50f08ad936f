package intake

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"baton.example/baton/internal/address"
	"baton.example/baton/internal/core"
)

const (
	// rowBytes bounds a row, so that a quote left open does not take in the whole file.
	rowBytes = 64 << 10
	// maxTitleRows is how far down a header may stand.
	maxTitleRows = 10
)

// Blocklist reads one address a line, or CSV of an address and a reason, with or without a header.
// An error is the last thing it yields, and says that the rest cannot be read.
func Blocklist(file io.Reader, region string) iter.Seq2[Line[core.Block], error] {
	return func(yield func(Line[core.Block], error) bool) {
		bounded := &io.LimitedReader{R: asUTF8(file), N: rowBytes}
		text := bufio.NewReader(bounded)
		start, _ := text.Peek(text.Size())
		if bytes.Contains(start, []byte("\r")) && !bytes.Contains(start, []byte("\n")) {
			yield(Line[core.Block]{}, invalid("the lines end in CR alone: save the file as CSV UTF-8"))
			return
		}
		rows := csv.NewReader(text)
		rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = separator(string(start)), -1, true
		rows.TrimLeadingSpace = rows.Comma != '\t'
		layout, line := columns{reason: 1, width: 2}, Line[core.Block]{}
		// The first rows wait here until it is clear that no header follows them.
		var held []Line[core.Block]
		for ; ; bounded.N = rowBytes {
			cells, err := rows.Read()
			over := errors.Is(err, io.EOF)
			switch {
			case bounded.N == 0:
				err = tooLarge("the row after line %d is longer than the limit of %d bytes", line.Number, rowBytes)
			case over:
				err = nil
			case err != nil:
				err = within("the file cannot be read as CSV", err)
			default:
				line.Number, _ = rows.FieldPos(0)
				cells, err = layout.sift(cells)
			}
			if err != nil {
				yield(line, err)
				return
			}
			if len(cells) > 0 {
				line.Message, line.Err = layout.read(cells, region)
				held = append(held, line)
			} else if layout.settled {
				for i := range held {
					held[i].Err = invalid("it stands above the header")
				}
			}
			if layout.settled = layout.settled || over || len(held) > maxTitleRows; layout.settled {
				for _, line := range held {
					if !yield(line, nil) {
						return
					}
				}
				held = held[:0]
			}
			if over {
				return
			}
		}
	}
}

// separator returns the first one in a file. Spreadsheets choose it by the user's locale.
func separator(start string) rune {
	if i := strings.IndexAny(start, ",;\t"); i >= 0 {
		return rune(start[i])
	}
	return ','
}

var (
	addressTitle = regexp.MustCompile(`(?i)^(address|id|user[ _]?id|(phone|mobile)([ _]?number)?|e-?mail([ _]?address)?|地址|手机号?码?|电话(号码)?|号码|邮箱)$`)
	reasonTitle  = regexp.MustCompile(`(?i)^(reason|note|comment|原因|理由|备注)$`)
	// damaged matches what a spreadsheet makes of a long number, or wraps it in to keep it.
	damaged = regexp.MustCompile(`(?i)^(\d([.,]\d+)?e\+\d+|\d+[.,]0+|\d{1,3}(,\d{3})+|['=].*)$`)
)

// columns says where in a row things are.
type columns struct {
	// reason is -1 if there is none.
	address, reason, width int
	// settled is true after a header, or a row that is plainly an entry.
	settled bool
	// header comes again where files were joined.
	header []string
}

// sift trims a row, and returns nothing of an empty one, a comment or a header, which it takes in.
func (c *columns) sift(cells []string) ([]string, error) {
	for i := range cells {
		cells[i] = strings.TrimFunc(cells[i], func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) == 0 || slices.Equal(cells, c.header) || len(cells) == 1 && (cells[0] == "sep=" || strings.HasPrefix(cells[0], "# ")) {
		return nil, nil
	}
	// Only the first rows can be a header: further on, "email" is somebody's reason.
	at := -1
	if c.settled = c.settled || looksLikeData(cells[0]); !c.settled {
		if at = slices.IndexFunc(cells, addressTitle.MatchString); at < 0 && slices.ContainsFunc(cells, reasonTitle.MatchString) {
			return nil, invalid("the header names no column of addresses: call one address")
		}
	}
	if at < 0 {
		return cells, nil
	}
	if other := slices.IndexFunc(cells[at+1:], addressTitle.MatchString); other >= 0 {
		return nil, invalid("both the columns %q and %q could hold the addresses: keep one of them", cells[at], cells[at+1+other])
	}
	*c = columns{at, slices.IndexFunc(cells, reasonTitle.MatchString), len(cells), true, slices.Clone(cells)}
	if c.reason < 0 && at == 0 && len(cells) <= 2 {
		c.reason, c.width = 1, 2
	}
	return nil, nil
}

func looksLikeData(cell string) bool {
	return strings.ContainsAny(cell, "0123456789@") && !strings.ContainsFunc(cell, unicode.IsSpace)
}

// read refuses a row that would block something other than what its writer meant.
func (c columns) read(cells []string, region string) (block core.Block, err error) {
	cell := func(i int) string {
		if i < 0 || i >= len(cells) {
			return ""
		}
		return cells[i]
	}
	normal, recognised := address.Recognise(cell(c.address), region)
	block = core.Block{Address: normal, Normal: true, Reason: cell(c.reason)}
	switch text := block.Address; {
	case !utf8.ValidString(cell(c.address)) || !utf8.ValidString(block.Reason):
		err = invalid("it is not UTF-8 text: save the file as CSV UTF-8")
	case len(cells) > c.width:
		err = invalid("it has %d columns, not %d: put a reason in quotes, or name every column in a header", len(cells), c.width)
	case damaged.MatchString(cell(c.address)):
		err = invalid("a spreadsheet has rewritten %.80q: format the column as text, and enter it again", cell(c.address))
	case strings.ContainsFunc(text, unicode.IsControl):
		err = invalid("the address holds a control character")
	case strings.Contains(text, "@"):
		_, err = address.Email(text)
	case !recognised && strings.HasPrefix(text, "+"):
		_, err = address.Phone(text, region)
	case text == "":
		err = invalid("column %d, which is for the address, is empty", c.address+1)
	case !strings.ContainsFunc(text, isAlphanumeric) || strings.ContainsFunc(text, unicode.IsSpace) || strings.ContainsAny(text, ",;，；、"):
		err = invalid("%.80q is not one id, email address, or phone number in region %s", text, region)
	}
	if err == nil && isAddress(block.Reason, region) {
		err = invalid("its reason is an address: give one address a line, in the first column")
	}
	return block, err
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isAddress(text, region string) bool {
	normal := address.Any(text, region)
	return strings.HasPrefix(normal, "+") || strings.Contains(normal, "@") && !strings.Contains(normal, " ")
}
