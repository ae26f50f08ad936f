// Package coretest holds what the core's property tests and the engine's
// simulation share: generated definitions, and models to judge their records by.
package coretest

// Chooser draws a number from 0 to n-1. The label says what is being chosen.
type Chooser func(label string, n int) int

func (c Chooser) pick(label string, options ...string) string { return options[c(label, len(options))] }

func (c Chooser) between(label string, least, most int) int { return least + c(label, most-least+1) }
