package compile_test

import (
	"testing"

	"baton.example/baton/internal/compile"
)

func paying(key string) string {
	return `{id: pay, do: http, with: {url: "http://bank.test/"}, idempotency_key: ` + key + `}`
}

func perItem(steps string) string {
	return head + "steps:\n- {id: before, set: {batch: 1}}\n- {id: lines, each: payload.lines, steps: [" + steps + "]}"
}

const lookUp = `{id: look, do: http, with: {url: "http://shop.test/"}}, `

func TestAKeyThatItemsShareIsRefused(t *testing.T) {
	refusedOnlyAtASave(t, []problem{
		{"shared-key", "${index}", perItem(paying(`§"pay-${payload.id}"`))},
		{"shared-key", `"lines"`, perItem(paying(`§pay`))},
		{"shared-key", `"lines"`, perItem(`{id: note, set: {n: 1}}, ` + paying(`§"${data.batch}-${steps.before ?? 0}"`))},
		{"shared-key", `"lines"`, perItem(`{id: both, parallel: {a: [` + paying(`§"${event.id}"`) + `]}}`)},
		{"shared-key", `"parts"`, perItem(`{id: parts, each: item.parts, steps: [` + paying(`§"${event.id}"`) + `]}`)},
		{"shared-key", `"parts"`, perItem(lookUp + `{id: parts, each: item.parts, steps: [` + paying(`§"${steps.look.body.id}"`) + `]}`)},
	})
}

func TestAKeyOfTheItemsOwnIsAllowed(t *testing.T) {
	for _, source := range []string{
		perItem(paying(`"${item.id}"`)),
		perItem(paying(`"${payload.id}-${index}"`)),
		perItem(paying(`"pay-${idempotency_key}"`)),
		perItem(lookUp + paying(`"${steps.look.body.id}"`)),
		perItem(`{id: note, set: {line: "${item.id}"}}, ` + paying(`"${data.line}"`)),
		perItem(lookUp) + "\n- " + paying(`"${payload.id}"`),
	} {
		if _, err := compile.Sources(source); err != nil {
			t.Errorf("%s\n%v", source, err)
		}
	}
}
