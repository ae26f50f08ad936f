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
	// maskRecords and maskBytes bound what is read to mask one answer.
	maskRecords, maskBytes = 50_000, 256 << 20
)

// masking hides the named fields in one answer, and their values wherever else
// they stand in it. It goes by types and not by routes, so a new route is covered.
type masking struct {
	*Server
	fields, values map[string]bool
	// sources are the records that the answer was made from.
	sources  []core.Key
	seen     map[core.Key]bool
	replacer *strings.Replacer
}

// mask is what every answer goes through.
func mask[Answer any](ctx context.Context, s *Server, caller auth.Caller, answer Answer) (Answer, error) {
	if !s.masks(caller) {
		return answer, nil
	}
	return maskAnswer(ctx, s, answer)
}

func (s *Server) masks(caller auth.Caller) bool { return len(s.Mask) > 0 && caller.Role == auth.Viewer }

func maskAnswer[Answer any](ctx context.Context, s *Server, answer Answer) (Answer, error) {
	var none Answer
	if _, addresses := any(answer).(List[Blocked]); addresses { // Its cursor is one of them too.
		return none, problemf(http.StatusForbidden, "the blocklist is all addresses, so with --mask a viewer may only look one up")
	}
	m := &masking{Server: s, fields: map[string]bool{}, values: map[string]bool{}, seen: map[core.Key]bool{}}
	for _, field := range s.Mask {
		m.fields[foldField(field)] = true
	}
	value := reflect.ValueOf(&answer).Elem()
	rewrite(value, m.note)
	if err := m.readSources(ctx); err != nil {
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

// note learns from a part of the answer what to hide, and where else to look.
func (m *masking) note(part any) {
	switch p := part.(type) {
	case *json.RawMessage:
		m.learn(*p)
	case *string:
		if id, err := core.ParseID(*p); err == nil {
			m.source(core.RunKey(id), core.DeadLetterKey(id))
		}
	case *Event:
		m.source(core.EventKey(p.Source, p.ID))
	case *Move:
		m.source(core.EventKey(p.Source, p.EventID))
	case *Entity:
		m.source(core.EntityKey(p.machine, p.Key))
	}
}

func (m *masking) source(keys ...core.Key) {
	for _, key := range keys {
		if !m.seen[key] && len(m.seen) <= maskRecords {
			m.seen[key], m.sources = true, append(m.sources, key)
		}
	}
}

// readSources learns the values that may have been copied into the answer from
// what it does not show: a list of runs has reasons, and no payloads.
func (m *masking) readSources(ctx context.Context) error {
	size := 0
	for len(m.sources) > 0 {
		if len(m.seen) > maskRecords || size > maskBytes {
			return problemf(http.StatusUnprocessableEntity, "masking this answer takes more than the limit of %d records or %d MiB: "+
				"ask for fewer items, or use an operator's token", maskRecords, maskBytes>>20)
		}
		keys := m.sources[:min(len(m.sources), 64)]
		m.sources = m.sources[len(keys):]
		stored, err := m.Store.Load(ctx, keys)
		if err != nil {
			return err
		}
		for _, s := range stored {
			size += s.Size
			m.read(s.Record)
		}
	}
	return nil
}

func (m *masking) read(record core.Record) {
	switch r := record.(type) {
	case *core.Run:
		m.source(r.EventKey())
		for n := range r.Pages {
			m.source(core.PageKey(r.ID, n+1))
		}
	case *core.Event:
		if m.learn(r.Data); r.Cause.Run != 0 {
			m.source(core.RunKey(r.Cause.Run))
		}
	case *core.Entity: // Its key came with its first event.
		m.learn(r.Data)
		m.source(core.PageKey(r.ID, 1))
	case *core.Page:
		for _, e := range r.Entries {
			if m.learn(e.Input, e.Output); e.Move != nil {
				m.source(core.EventKey(e.Move.Source, e.Move.ID))
			}
		}
	case *core.DeadLetter:
		if m.source(core.EventKey(r.Source, r.Event)); r.Raw != nil {
			m.learn(r.Raw.Envelope, r.Raw.Body)
		}
	}
}

// learn passes over what is not JSON.
func (m *masking) learn(documents ...[]byte) {
	for _, document := range documents {
		if value, err := expr.Decode(document); err == nil {
			m.gather(value, false)
		}
	}
}

func (m *masking) gather(value any, hidden bool) {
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
func (m *masking) spell(text string) {
	runes := []rune(text)
	for _, form := range []string{text, strings.TrimSpace(text), address.Any(text, m.Limits.Region), string(runes[:min(len(runes), quotedPrefix)])} {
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
