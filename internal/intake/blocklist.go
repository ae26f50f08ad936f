package intake

import (
	"bufio"
	"bytes"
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

// maxTitleRows is how far down a header may stand.
const maxTitleRows = 10

// Blocklist reads one address a line, or CSV of an address and a reason, with or without a header.
// An error is the last thing it yields, and says that the rest cannot be read.
func Blocklist(file io.Reader, region string) iter.Seq2[Line[core.Block], error] {
	return func(yield func(Line[core.Block], error) bool) {
		text := bufio.NewReaderSize(asUTF8(file), rowBytes)
		start, _ := text.Peek(4096)
		if bytes.Contains(start, []byte("\r")) && !bytes.Contains(start, []byte("\n")) {
			yield(Line[core.Block]{}, invalid("the lines end in CR alone: save the file as CSV UTF-8"))
			return
		}
		layout := columns{reason: 1, width: 2}
		rows := rows{text: text, comma: separator(string(start)), isEntry: func(cells []string) bool { return layout.isEntry(cells, region) }}
		// The first rows wait here until it is clear that no header follows them.
		var held []Line[core.Block]
		for {
			line := Line[core.Block]{Number: rows.read + 1}
			cells, err := rows.next()
			if err == nil {
				cells, err = layout.sift(cells)
			}
			over := errors.Is(err, io.EOF)
			switch {
			case errors.Is(err, errOpenQuote):
				line.Err = err
				held = append(held, line)
			case err != nil && !over:
				yield(line, err)
				return
			case len(cells) > 0:
				line.Message, line.Err = layout.read(cells, region)
				held = append(held, line)
			case layout.settled:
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

var (
	addressTitle = regexp.MustCompile(`(?i)^(address|id|user[ _]?id|(phone|mobile)([ _]?number)?|e-?mail([ _]?address)?|地址|手机号?码?|电话(号码)?|号码|邮箱)$`)
	reasonTitle  = regexp.MustCompile(`(?i)^(reason|note|comment|原因|理由|备注)$`)
	// grouped matches ten digits or more with the punctuation of a phone number, or of several.
	grouped = regexp.MustCompile(`^([()./|\p{Pd}]*\d){10,}[()./|\p{Pd}]*$`)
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
		// This formula is how Excel keeps a number as text.
		if text, ok := strings.CutPrefix(cells[i], `="`); ok && strings.HasSuffix(text, `"`) {
			cells[i] = strings.TrimSuffix(text, `"`)
		}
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

// isEntry reports whether a line has a phone number or email address in its place, or an id and more columns.
func (c columns) isEntry(cells []string, region string) bool {
	if c.address >= len(cells) {
		return false
	}
	cell := strings.Trim(cells[c.address], "\"= \t\r\n")
	return isAddress(cell, region) || len(cells) > 1 && looksLikeData(cell)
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
	rewritten := address.CheckCell(cell(c.address))
	switch text := block.Address; {
	case !utf8.ValidString(cell(c.address)) || !utf8.ValidString(block.Reason):
		err = invalid("it is not UTF-8 text: save the file as CSV UTF-8")
	case len(cells) > c.width:
		err = invalid("it has %d columns, not %d: put a reason in quotes, or name every column in a header", len(cells), c.width)
	case rewritten != nil:
		err = invalid("%v", rewritten)
	case strings.ContainsFunc(text, unicode.IsControl):
		err = invalid("the address holds a control character")
	case strings.Contains(text, "@"):
		_, err = address.Email(text)
	case !recognised && strings.HasPrefix(text, "+"):
		_, err = address.Phone(text, region)
	case !recognised && grouped.MatchString(text) && strings.ContainsFunc(text, isPunctuation):
		err = invalid("%.80q is not one phone number in region %s: give one a line, and write a foreign one with + and its country code", text, region)
	case text == "":
		err = invalid("column %d, which is for the address, is empty", c.address+1)
	case !strings.ContainsFunc(text, isAlphanumeric) || strings.ContainsFunc(text, unicode.IsSpace) || strings.ContainsAny(text, `,;，；、"`):
		err = invalid("%.80q is not one id, email address, or phone number in region %s", text, region)
	}
	if err == nil && isAddress(block.Reason, region) {
		err = invalid("its reason is an address: give one address a line, in the first column")
	}
	return block, err
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isPunctuation(r rune) bool { return !isAlphanumeric(r) }

func isAddress(text, region string) bool {
	normal := address.Any(text, region)
	return strings.HasPrefix(normal, "+") || strings.Contains(normal, "@") && !strings.Contains(normal, " ")
}
