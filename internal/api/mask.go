package api

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"baton.example/baton/internal/address"
	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

const (
	// Masked stands for a value that the caller may not see.
	Masked = "***"
	// shortestCopy is the length of the shortest value that is looked for in other text.
	shortestCopy = 4
	// quotedPrefix is how much of a long value is hidden where a message has cut it short.
	quotedPrefix = 16
)

// maskedValues has the named fields, and the values that they were found to hold.
type maskedValues struct {
	region         string
	fields, values map[string]bool
}

// masking hides the named fields in one answer, and their values wherever else
// they stand in it. It goes by types and not by routes, so a new route is covered.
type masking struct {
	*maskedValues
	replacer *strings.Replacer
}

// mask is what every answer goes through.
func (s *Server) mask[Answer any](ctx context.Context, caller auth.Caller, answer Answer) (Answer, error) {
	if !s.masks(caller) {
		return answer, nil
	}
	return s.maskAnswer(ctx, answer)
}

func (s *Server) masks(caller auth.Caller) bool { return len(s.Mask) > 0 && caller.Role == auth.Viewer }

func (s *Server) maskAnswer[Answer any](ctx context.Context, answer Answer) (Answer, error) {
	var none Answer
	if _, addresses := any(answer).(List[Blocked]); addresses { // Its cursor is one of them too.
		return none, problemf(http.StatusForbidden, "the blocklist is all addresses, so with --mask a viewer may only look one up")
	}
	m := &masking{maskedValues: &maskedValues{s.Limits.Region, map[string]bool{}, map[string]bool{}}}
	for _, field := range s.Mask {
		m.fields[foldField(field)] = true
	}
	o := &origins{Server: s, maskedValues: m.maskedValues, ctx: ctx, seen: map[core.Key]bool{}}
	value := reflect.ValueOf(&answer).Elem()
	rewrite(value, o.note)
	if err := o.walk(); err != nil {
		return none, err
	}
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(m.values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, text, Masked)
	}
	m.replacer = strings.NewReplacer(pairs...)
	rewrite(value, m.hide)
	return answer, nil
}

var fieldSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// foldField makes id_number, idNumber and ID-Number one name.
func foldField(name string) string { return fieldSeparators.Replace(strings.ToLower(name)) }

// rewrite gives visit a pointer to each part of a value, outermost first. It
// copies what the value may share with others before it goes in.
func rewrite(v reflect.Value, visit func(part any)) {
	visit(v.Addr().Interface())
	copied := func(original reflect.Value) reflect.Value {
		twin := reflect.New(original.Type()).Elem()
		twin.Set(original)
		rewrite(twin, visit)
		return twin
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, part := range v.Fields() {
			if part.CanSet() && field.Tag.Get("enum") == "" {
				rewrite(part, visit)
			}
		}
	case v.IsZero():
	case kind == reflect.Pointer:
		v.Set(copied(v.Elem()).Addr())
	case kind == reflect.Interface:
		v.Set(copied(v.Elem()))
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		twin := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range v.Len() {
			twin.Index(i).Set(copied(v.Index(i)))
		}
		v.Set(twin)
	case kind == reflect.Map:
		twin := reflect.MakeMap(v.Type())
		for key, item := range v.Seq2() {
			twin.SetMapIndex(key, copied(item))
		}
		v.Set(twin)
	}
}

// learn passes over what is not JSON.
func (m *maskedValues) learn(documents ...[]byte) {
	for _, document := range documents {
		if value, err := expr.Decode(document); err == nil {
			m.gather(value, false)
		}
	}
}

func (m *maskedValues) gather(value any, hidden bool) {
	switch v := value.(type) {
	case map[string]any:
		for name, field := range v {
			m.gather(field, hidden || m.fields[foldField(name)])
		}
	case []any:
		for _, item := range v {
			m.gather(item, hidden)
		}
	case expr.Number:
		m.gather(string(v), hidden)
	case string:
		if hidden && len(v) >= shortestCopy {
			m.spell(v)
		} else if strings.HasPrefix(v, "{") || strings.HasPrefix(v, "[") {
			m.learn([]byte(v))
		}
	}
}

// spell adds the forms that Baton itself gives a value when it copies it.
func (m *maskedValues) spell(text string) {
	runes := []rune(text)
	for _, form := range []string{text, strings.TrimSpace(text), address.Any(text, m.region), string(runes[:min(len(runes), quotedPrefix)])} {
		quoted, encoded, escaped := strconv.Quote(form), expr.Encode(form), url.QueryEscape(form)
		for _, spelling := range []string{
			form, strings.ToLower(form), strings.ToUpper(form), quoted[1 : len(quoted)-1], string(encoded[1 : len(encoded)-1]),
			escaped, strings.ReplaceAll(escaped, "+", "%20"),
		} {
			if len(spelling) >= shortestCopy {
				m.values[spelling] = true
			}
		}
	}
}

func (m *masking) hide(part any) {
	switch p := part.(type) {
	case *json.RawMessage:
		if len(*p) > 0 {
			*p = m.hideJSON(*p)
		}
	case *[]byte:
		*p = m.hideJSON(*p)
	case *string:
		if _, err := core.ParseID(*p); err != nil || m.values[*p] {
			*p = m.replacer.Replace(*p)
		}
	}
}

// hideJSON hides the whole of what it cannot read, since any of it may be a named field.
func (m *masking) hideJSON(document []byte) []byte {
	value, err := expr.Decode(document)
	if err != nil {
		value = Masked
	}
	return expr.Encode(m.hideValue(value))
}

func (m *masking) hideValue(value any) any {
	switch v := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(v))
		for name, field := range v {
			if m.fields[foldField(name)] {
				field = Masked
			}
			hidden[m.replacer.Replace(name)] = m.hideValue(field)
		}
		return hidden
	case []any:
		return each(v, m.hideValue)
	case expr.Number:
		if m.replacer.Replace(string(v)) != string(v) {
			return Masked
		}
	case string:
		return m.replacer.Replace(v)
	}
	return value
}
