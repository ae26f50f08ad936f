package api

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"baton.example/baton/internal/spec"
)

// runTogether matches a definition on one line that is not in braces.
var runTogether = regexp.MustCompile(`^[^{\[].*name:`)

// hintAtCurl names the usual cause of mistakes in YAML that has come as one line.
func hintAtCurl(err error, body []byte) error {
	mistakes, ok := errors.AsType[spec.Problems](err)
	if body = bytes.TrimSpace(body); !ok || bytes.ContainsAny(body, "\r\n") || !runTogether.Match(body) {
		return err
	}
	mistakes = slices.Clone(mistakes)
	mistakes[0].Hint = "the body has no line breaks; curl -d strips them, so use --data-binary @FILE"
	return mistakes
}
