// Package action holds the types for writing an action: the work that a "do"
// step performs outside the engine. The same action can run inside a
// program that embeds Baton, or in a worker. It needs only the standard library.
package action

import (
	"context"
	"time"
)

// Func performs one attempt of a call. It must return soon after ctx ends,
// which happens at the step's timeout.
//
// This is the form in which the engine calls its built-in actions, whose input
// and output are the engine's own values. New makes an action from Go types.
// An error is permanent unless it is an *Error that says otherwise.
type Func func(ctx context.Context, call Call) (output any, err error)

// Call is one attempt at a step.
type Call struct {
	// With is the step's input, with its secrets filled in. Do not change it.
	// It is nil in an action made by New, which gets its input as an argument.
	With map[string]any
	// IdempotencyKey is the same in every attempt of this call.
	IdempotencyKey string
	// Run and Step say where the call comes from.
	Run, Step string
	// Attempt counts from 1.
	Attempt int
	// Repeat is true when an earlier attempt may have taken effect.
	Repeat bool
	// Traceparent is the W3C header to pass on, so that the call joins the run's trace.
	Traceparent string
}

// Error is a failed attempt, with what the engine needs to know about it.
type Error struct {
	Err error
	// Transient allows another attempt.
	Transient bool
	// Unknown says that the call may have taken effect, so its undo must run.
	Unknown bool
	// Unavailable blames the target as a whole, not this call. Enough such
	// failures in a row open the lane's circuit breaker.
	Unavailable bool
	// RetryAfter is the least time that the target asked to be left alone.
	RetryAfter time.Duration
	// Output is the target's answer, if there was one.
	Output any
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
