package core

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"baton.example/baton/internal/expr"
)

// AckPlaceholder stands for the link in a stored message. The link lets its
// holder acknowledge, so it is made only when the message goes out.
const AckPlaceholder = "${ack_url}"

// word renders a part of a message. Only the template may place the link: data that spells
// the placeholder is disarmed, or its sender could have the link put in a URL of their own.
func (v *evaluator) word(field string, t *expr.Template) any {
	value := v.render(field, t)
	json := string(expr.Encode(value))
	if !strings.Contains(json, AckPlaceholder) {
		return value
	}
	mark := fmt.Sprintf("%x", sha256.Sum256([]byte(json))) // No text holds its own digest.
	marked := evaluate(v, field, t.Reads(), func(env *expr.Env) (any, error) {
		env[expr.AckURL] = mark
		return t.Render(env)
	})
	json = strings.ReplaceAll(string(expr.Encode(marked)), AckPlaceholder, "＄{ack_url}")
	value, err := expr.Decode([]byte(strings.ReplaceAll(json, mark, AckPlaceholder)))
	v.check(field, err)
	return value
}

// wordText is word for a title or a body, which may be left out.
func (v *evaluator) wordText(field string, t *expr.Template) string {
	if t == nil {
		return ""
	}
	text, err := expr.Text(v.word(field, t))
	v.check(field, err)
	return text
}
