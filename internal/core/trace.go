package core

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// Span is a place in a W3C trace. The zero Span is none.
type Span struct {
	_       struct{} `cbor:",toarray"`
	Trace   [16]byte
	ID      [8]byte
	Sampled bool
}

// traceparentLength is that of version 00, with which every later version begins.
const traceparentLength = 55

// ParseTraceparent reads a traceparent header. One that is malformed gives nil, as the standard asks.
func ParseTraceparent(header string) *Span {
	header = strings.TrimSpace(header)
	if len(header) < traceparentLength {
		return nil
	}
	known, rest := header[:traceparentLength], header[traceparentLength:]
	raw, err := hex.DecodeString(strings.ReplaceAll(known, "-", ""))
	if err != nil || len(raw) != 26 || known[2] != '-' || known[35] != '-' || known[52] != '-' {
		return nil
	}
	span := &Span{Trace: [16]byte(raw[1:]), ID: [8]byte(raw[17:]), Sampled: raw[25]&1 == 1}
	if raw[0] == 0xff || rest != "" && (raw[0] == 0 || rest[0] != '-') || span.Trace == [16]byte{} || span.ID == [8]byte{} {
		return nil
	}
	return span
}

// Traceparent is the header that makes the span a parent.
func (s Span) Traceparent() string {
	var text [traceparentLength]byte
	b := hex.AppendEncode(append(text[:0], "00-"...), s.Trace[:])
	b = append(hex.AppendEncode(append(b, '-'), s.ID[:]), "-00"...)
	if s.Sampled {
		b[traceparentLength-1] = '1'
	}
	return string(b)
}

// TraceID is the id of the trace as tools show it.
func (s Span) TraceID() string { return hex.EncodeToString(s.Trace[:]) }

// Span is the run's own span. Unless a trace came in with an event, all its ids
// are worked out from those of runs, so that nothing has to be stored.
func (r *Run) Span() Span {
	span := Span{Sampled: true}
	if r.Cause.Span != nil {
		span = *r.Cause.Span
	} else {
		root := uint64(cmp.Or(r.Cause.Root, r.ID))
		binary.BigEndian.PutUint64(span.Trace[:8], root)
		binary.BigEndian.PutUint64(span.Trace[8:], scatter(root)) // Samplers take this half to be random.
	}
	span.ID = spanID(r.ID, Ref{})
	return span
}

// ParentSpan is the id of the span above the run's own, or zero.
func (r *Run) ParentSpan() (id [8]byte) {
	if r.Cause.Run != 0 {
		return spanID(r.Cause.Run, Ref{})
	}
	if r.Cause.Span != nil {
		return r.Cause.Span.ID
	}
	return id
}

// StepSpan is the id of the span that an entry ends, in a page that has just
// been written. For a call it is the id that went out with every attempt.
func (e *Entry) StepSpan(run ID, at Ref) [8]byte { return spanID(run, cmp.Or(e.call, at)) }

func spanID(run ID, entry Ref) (id [8]byte) {
	binary.BigEndian.PutUint64(id[:], scatter(scatter(uint64(run))+uint64(entry.Page)<<24+uint64(entry.Index)))
	return id
}

// scatter is the finalizer of SplitMix64, which gives no two numbers the same result.
func scatter(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// heldSpan is the run's trace in a form that holds whatever becomes of Cause.Root.
func (r *Run) heldSpan() *Span {
	if r.Cause.Span != nil {
		return r.Cause.Span
	}
	span := r.Span()
	span.ID = [8]byte{}
	return &span
}
