package builtin

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"baton.example/baton/internal/expr"
)

// The most digits of a DECIMAL, and the most after its point in MariaDB and in MySQL.
const maxPrecision, maxScale, mySQLScale = 65, 38, 30

var (
	mySQLDefault, mySQLANSIQuotes, mySQLNoEscapes = mySQLSyntax(true, true), mySQLSyntax(true, false), mySQLSyntax(false, false)
	// rowCount ends where the grammar takes a bare ? and no expression.
	rowCount = regexp.MustCompile(`\b(limit|limit\s*\S+\s*,|offset|fetch\s+(first|next))\s*$`)
)

// syntax asks for the session's mode only where that could move the end of a quote.
func (t mySQLTx) syntax(ctx context.Context, statement string) (s syntax, err error) {
	var mode string
	if strings.Contains(statement, `\`) {
		err = t.tx.QueryRowContext(ctx, "SELECT @@sql_mode").Scan(&mode)
	}
	switch {
	case strings.Contains(mode, "NO_BACKSLASH_ESCAPES"):
		return mySQLNoEscapes, err
	case strings.Contains(mode, "ANSI_QUOTES"):
		return mySQLANSIQuotes, err
	}
	return mySQLDefault, err
}

// A binding is a statement with its placeholders fitted to their values, which stay out of its text.
type binding struct {
	statement strings.Builder
	args      []any
}

func bindMySQL(s syntax, statement string, params []any) (string, []any, error) {
	placeholders := s.placeholders(statement)
	if len(placeholders) != len(params) {
		return "", nil, wrongCount(len(placeholders), len(params))
	}
	var b binding
	done := 0
	for _, p := range placeholders {
		if p.start < done {
			continue
		}
		if in, ok := longIn(p, params); ok && in.start >= done {
			b.statement.WriteString(statement[done:in.start])
			done = in.end
			if err := b.equalities(p, statement[in.start:in.columnEnd], in); err != nil {
				return "", nil, err
			}
			continue
		}
		b.statement.WriteString(statement[done:p.start])
		done = p.end
		if err := b.param(p, params[p.param]); err != nil {
			return "", nil, err
		}
	}
	return b.statement.String() + statement[done:], b.args, nil
}

func (b *binding) param(p placeholder, value any) error {
	switch list, ok := value.([]any); {
	case ok && p.aloneIn() != "":
		return b.items(p, list)
	case ok && p.searched():
		return p.misplacedList("?")
	case isLong(value) && p.equalsColumn():
		return b.value(p, asText(value))
	}
	return b.value(p, value)
}

func (b *binding) add(text string, arg any) {
	// AND? needs a space before CAST, and --? must not get one, which would begin a comment.
	if text != "?" && !strings.HasSuffix(b.statement.String(), "-") {
		b.statement.WriteByte(' ')
	}
	b.statement.WriteString(text)
	b.args = append(b.args, arg)
}

func (b *binding) items(p placeholder, list []any) error {
	if len(list) == 0 {
		b.statement.WriteString("SELECT NULL FROM DUAL WHERE FALSE")
	}
	for i, item := range list {
		if i > 0 {
			b.statement.WriteByte(',')
		}
		if err := b.value(p, item); err != nil {
			return err
		}
	}
	return p.checkItems(list)
}

func (b *binding) value(p placeholder, value any) error {
	switch v := value.(type) {
	case nil, bool:
		b.add("?", v)
	case expr.Number:
		return b.number(p, v)
	default:
		text, _ := expr.Text(v) // Only null has none.
		if zonedTime.MatchString(text) {
			b.add("CONCAT(?)", text) // MySQL drops the Z of a bare parameter without even a warning.
		} else {
			b.add("?", text)
		}
	}
	return nil
}

// number casts what is no 64-bit integer. The driver can send it only as text, which the server would read as a float.
func (b *binding) number(p placeholder, n expr.Number) error {
	if whole, ok := n.Int64(); ok && (!strings.Contains(string(n), ".") || rowCount.MatchString(p.before)) {
		b.add("?", whole)
		return nil
	}
	if large, err := strconv.ParseUint(string(n), 10, 64); err == nil {
		b.add("?", large)
		return nil
	}
	if d, _, err := apd.NewFromString(string(n)); err == nil {
		roundQuotient(d)
		scale := max(0, -int64(d.Exponent))
		if precision := max(0, d.NumDigits()+int64(d.Exponent)) + scale; precision <= maxPrecision && scale <= maxScale {
			b.add(fmt.Sprintf("CAST(? AS DECIMAL(%d,%d))", precision, scale), d.Text('f'))
			return nil
		}
	}
	return unfit{fmt.Errorf("params[%d] has more digits than a DECIMAL holds (%d, and %d after the point); round it, or pass it as a string for a text or DOUBLE column",
		p.param, maxPrecision, maxScale)}
}

// roundQuotient shortens a fraction such as 1 / 3 to the places that MySQL takes, if that leaves more digits than a float has.
func roundQuotient(d *apd.Decimal) {
	if extra := -int64(d.Exponent) - mySQLScale; extra > 0 && d.NumDigits()-extra > floatDigits {
		var rounded apd.Decimal
		if _, err := apd.BaseContext.WithPrecision(maxPrecision).Quantize(&rounded, d, -mySQLScale); err == nil {
			d.Set(&rounded)
		}
	}
}
