package telemetry

import (
	"encoding/binary"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"baton.example/baton/internal/core"
)

// span is a step or a run that has ended. It has no key, note or data, since any of them may be personal.
type span struct {
	core.Span
	parent     [8]byte
	start, end core.Time
	step
	run     core.ID
	outcome string
	attempt int
	failed  bool
	undoing bool
}

func runSpan(run *core.Run, status core.Status, at core.Time) span {
	return span{
		Span: run.Span(), parent: run.ParentSpan(), start: run.ID.Time(), end: at, definition: definition{run.Kind, run.Name},
		run: run.ID, outcome: status.String(), failed: status == core.Failed || status == core.Undone || status == core.Expired,
	}
}

func stepSpan(run *core.Run, ref core.Ref, e *core.Entry, at core.Time) span {
	s := span{
		Span: run.Span(), start: at - core.Time(e.Took), end: at, step: step{definition{run.Kind, run.Name}, e.Flow, e.Step},
		run: run.ID, outcome: e.Outcome.String(), attempt: e.Attempt, failed: failureReason(e) != "", undoing: e.Undoing,
	}
	s.parent, s.ID = s.ID, e.StepSpan(run.ID, ref)
	return s
}

// samples decides by the trace's id alone, so that every node decides alike.
func (c *otlpConfig) samples(run *core.Run) bool {
	if from := run.Cause.Span; c.byParent && from != nil && from.ID != [8]byte{} {
		return from.Sampled
	}
	trace := run.Span().Trace
	return float64(binary.BigEndian.Uint64(trace[8:])>>11) < c.share*(1<<53)
}

// message is a protobuf message in the making. The few that OTLP needs are
// written here, because the official exporter would link in all of gRPC. The
// numbers are those of the fields in opentelemetry-proto.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(strings.ToValidUTF8(value, "\uFFFD")))
}

func (m message) enum(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) time(field protowire.Number, at core.Time) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), uint64(at.Go().UnixNano()))
}

func (m message) attribute(field protowire.Number, key, value string) message {
	return m.bytes(field, message{}.text(1, key).bytes(2, message{}.text(1, value)))
}

func (s *span) encode() message {
	const internal, client, statusError = 1, 3, 2
	name, kind := s.kind.String()+" "+s.name, uint64(internal)
	if s.id != "" {
		name = core.StepName(s.flow, s.id, nil)
	}
	if s.undoing {
		name = "undo " + name
	}
	m := make(message, 0, 256).bytes(1, s.Trace[:]).bytes(2, s.ID[:])
	if s.parent != [8]byte{} {
		m = m.bytes(4, s.parent[:])
	}
	if s.attempt > 0 {
		m, kind = m.attribute(9, "baton.attempt", strconv.Itoa(s.attempt)), client
	}
	m = m.text(5, name).enum(6, kind).time(7, min(s.start, s.end)).time(8, s.end).
		attribute(9, "baton.run", s.run.String()).attribute(9, "baton.kind", s.kind.String()).
		attribute(9, "baton.name", s.name).attribute(9, "baton.outcome", s.outcome)
	if s.failed {
		m = m.bytes(15, message{}.text(2, s.outcome).enum(3, statusError))
	}
	return m
}

// encodeSpans writes an ExportTraceServiceRequest.
func encodeSpans(attributes map[string]string, spans []span) []byte {
	var resource message
	for key, value := range attributes {
		resource = resource.attribute(1, key, value)
	}
	scoped := message{}.bytes(1, message{}.text(1, "baton"))
	for i := range spans {
		scoped = scoped.bytes(2, spans[i].encode())
	}
	return message{}.bytes(1, message{}.bytes(1, resource).bytes(2, scoped))
}
