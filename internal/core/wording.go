package core

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
)

// AckPlaceholder stands for the link in a stored message. The link lets its
// holder acknowledge, so it is made only when the message goes out.
const AckPlaceholder = "${ack_url}"

// HoldsLink reports whether any text in a value has the placeholder.
func HoldsLink(value any) bool {
	switch v := value.(type) {
	case string:
		return strings.Contains(v, AckPlaceholder)
	case []any:
		return slices.ContainsFunc(v, HoldsLink)
	case map[string]any:
		for _, member := range v {
			if HoldsLink(member) {
				return true
			}
		}
	}
	return false
}

// word renders a part of a message. Only the template may place the link: data that spells
// the placeholder is disarmed, or its sender could have the link put in a URL of their own.
func (v *evaluator) word(field string, t *expr.Template) any {
	value := v.render(field, t)
	if !HoldsLink(value) {
		return value
	}
	mark := markOutside(string(expr.Encode(value)))
	marked := v.evaluate(field, t.Reads(), func(env *expr.Env) (any, error) {
		env[expr.AckURL] = mark
		outputs, _ := env[expr.Steps].(map[string]any)
		for _, id := range v.r.wordedSteps() {
			if output, read := outputs[id]; read {
				outputs[id] = v.replaceIn(field, output, AckPlaceholder, mark)
			}
		}
		return t.Render(env)
	})
	return v.replaceIn(field, marked, AckPlaceholder, "＄{ack_url}", mark, AckPlaceholder)
}

// markOutside returns a stand-in for the link that a text does not hold. It is as
// long as the placeholder, so a template that cuts its text cuts it alike.
func markOutside(text string) string {
	for sum := sha256.Sum256([]byte(text)); ; sum = sha256.Sum256(sum[:]) {
		if mark := fmt.Sprintf("${%x_}", sum[:3]); !strings.Contains(text, mark) {
			return mark
		}
	}
}

// wordedSteps lists the links whose outputs are wording, in which a placeholder is a template's own.
func (r *runner) wordedSteps() (ids []string) {
	if root := r.Threads[0].Scope; root != nil {
		for _, b := range root.Steps {
			if b.Ref == r.Telling.Message || b.Ref == r.Telling.Digest {
				ids = append(ids, b.Name)
			}
		}
	}
	return ids
}

// replaceIn replaces, in all the texts of a value, each first of a pair by the second.
func (v *evaluator) replaceIn(field string, value any, pairs ...string) any {
	value, err := expr.Decode([]byte(strings.NewReplacer(pairs...).Replace(string(expr.Encode(value)))))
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
