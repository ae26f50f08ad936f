package expr_test

import (
	"testing"

	"baton.example/baton/internal/expr"
)

func TestDecodeField(t *testing.T) {
	const json = ` {"skip": {"id": 1}, "list": [{"id": 2}], "\u0069d": [12345678901234567890], "none": null}`
	for name, want := range map[string]string{"id": "[12345678901234567890]", "none": "null", "skip": `{"id":1}`} {
		if value, found := expr.DecodeField([]byte(json), name); !found || string(expr.Encode(value)) != want {
			t.Errorf("%s is %v, %v; want %s", name, value, found, want)
		}
	}
	for _, json := range []string{json, ``, `null`, `["other"]`, `"other"`, `{}`} {
		if value, found := expr.DecodeField([]byte(json), "other"); found {
			t.Errorf("%s has the field: %v", json, value)
		}
	}
}
