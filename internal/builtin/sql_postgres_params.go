package builtin

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"baton.example/baton/internal/expr"
)

var postgresDefault, postgresEscapes = postgresSyntax(false), postgresSyntax(true)

// inAsAny turns IN ($1) into = ANY($1) where $1 is a list, which then goes as one
// array. It also returns the places where a list must not go as JSON text.
func inAsAny(s syntax, statement string, params []any) (rewritten string, searched []placeholder, err error) {
	done := 0
	for _, p := range s.placeholders(statement) {
		if p.param < 0 || p.param >= len(params) || !isList(params[p.param]) {
			continue
		}
		if p.searched() {
			searched = append(searched, p)
		}
		if in := p.aloneIn(); in != "" {
			if err := p.checkItems(params[p.param].([]any)); err != nil {
				return "", nil, err
			}
			operator := " = ANY("
			if strings.HasPrefix(in, "not") {
				operator = " <> ALL("
			}
			rewritten += statement[done:p.start-len(in)] + operator
			done = p.start
		}
	}
	return rewritten + statement[done:], searched, nil
}

// A paramType is a parameter's type with its domains undone. For an array, oid is that of the items.
type paramType struct {
	oid   uint32
	array bool
}

func (t paramType) json() bool { return t.oid == pgtype.JSONOID || t.oid == pgtype.JSONBOID }

// typeOf asks the catalog only about a type that the driver does not know.
func typeOf(ctx context.Context, conn *pgx.Conn, oid uint32) (paramType, error) {
	var base, item uint32
	if known, ok := conn.TypeMap().TypeForOID(oid); !ok {
		const query = `SELECT typbasetype, CASE typcategory WHEN 'A' THEN typelem ELSE 0 END FROM pg_catalog.pg_type WHERE oid = $1`
		if err := conn.QueryRow(ctx, query, pgx.QueryExecModeExec, oid).Scan(&base, &item); err != nil {
			return paramType{}, err
		}
	} else if array, ok := known.Codec.(*pgtype.ArrayCodec); ok {
		item = array.ElementType.OID
	}
	switch {
	case base != 0:
		return typeOf(ctx, conn, base)
	case item != 0:
		t, err := typeOf(ctx, conn, item)
		return paramType{t.oid, true}, err
	}
	return paramType{oid: oid}, nil
}

var (
	offsetFromUTC = regexp.MustCompile(`:\d\d(\.\d+)? ?[+-][0:]*[1-9][\d:]*$`)
	arrayEscapes  = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// text spells a value that is not null as the type reads it.
func (t paramType) text(value any) (string, error) {
	switch v := value.(type) {
	case []any:
		if t.array {
			return t.arrayText(v)
		}
	case expr.Number:
		if whole, ok := v.Int64(); ok && (t.oid == pgtype.Int2OID || t.oid == pgtype.Int4OID || t.oid == pgtype.Int8OID) {
			value = expr.Int(whole)
		}
	}
	text, _ := expr.Text(value) // Only null has none.
	if (t.oid == pgtype.TimestampOID || t.oid == pgtype.TimeOID) && offsetFromUTC.MatchString(text) {
		return "", fmt.Errorf("is for a type without a time zone, which would drop its offset; use timestamptz, or %s", timeFix)
	}
	return text, nil
}

func (t paramType) arrayText(list []any) (_ string, err error) {
	items := make([]string, len(list))
	for i, item := range list {
		switch {
		case item == nil:
			items[i] = "NULL"
			continue
		case t.json():
			items[i] = string(expr.Encode(item))
		default:
			if items[i], err = t.text(item); err != nil {
				return "", err
			}
		}
		if t.json() || !isList(item) {
			items[i] = `"` + arrayEscapes.Replace(items[i]) + `"`
		}
	}
	return "{" + strings.Join(items, ",") + "}", nil
}

// bindPostgres spells each of params for the type that the server has found for it.
func bindPostgres(ctx context.Context, conn *pgx.Conn, oids []uint32, params []any, searched []placeholder) (texts [][]byte, err error) {
	if len(oids) != len(params) {
		return nil, wrongCount(len(oids), len(params))
	}
	texts, types := make([][]byte, len(params)), make([]paramType, len(params))
	for i, param := range params {
		if param == nil {
			continue
		}
		if types[i], err = typeOf(ctx, conn, oids[i]); err != nil {
			return nil, err
		}
		text, err := types[i].text(param)
		if err != nil {
			return nil, unfit{fmt.Errorf("params[%d] %w", i, err)}
		}
		texts[i] = append([]byte{}, text...)
	}
	for _, p := range searched {
		if t := types[p.param]; !t.array && !t.json() {
			return nil, p.misplacedList(fmt.Sprint("$", p.param+1))
		}
	}
	return texts, nil
}
