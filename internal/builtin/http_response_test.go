package builtin_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"baton.example/baton/action"
	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/expr"
)

func TestAnAnswerIsReadAsItsHeadersSay(t *testing.T) {
	// In GBK, the last byte of 誠 is a backslash.
	const gbk, text = "{\"name\":\"\x8f\x88\xd5\\\"}", `{"name":"張誠"}`
	for _, c := range []struct {
		status                       int
		charset, coding, body, class string
		want                         string
	}{
		{200, "GBK", "", gbk, "", text},
		{400, `"gb2312"`, "", gbk, "permanent", text},
		{200, "GBK", "", "\xb3\xc9\xb9", "", "\"成\uFFFD\""},
		{200, "ISO-8859-1", "", text, "", text},
		{200, "ISO-8859-1", "", "caf\xe9", "", `"café"`},
		{200, "klingon", "", gbk, "permanent unknown", `"klingon"`},
		{200, "utf8mb4", "", text, "", text},
		{200, "binary", "", "%PDF\xe2", "", "%PDF"},
		{200, "utf-8", "aws-chunked", text, "", text},
		{200, "utf-8", "8bit", text, "", text},
		{200, "utf-8", "GZIP, br", ";", "permanent unknown", `"GZIP, br"`},
		{503, "klingon", "", gbk, "transient unavailable", "answered 503"},
		{200, "utf-8", "deflate", "x\x9c\x03\x00", "permanent unknown", `"deflate"`},
		{200, "utf-8", "br", ";", "permanent unknown", `"br"`},
		{429, "utf-8", "br", ";", "transient", "answered 429"},
		{200, "utf-8", "br", "", "", "null"},
		{200, "utf-8", "identity", text, "", text},
		{200, "utf-8", "UTF-8", text, "", text},
	} {
		output, err := builtin.HTTP(limits)(t.Context(), to(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json;charset="+c.charset)
			if c.coding != "" {
				w.Header().Set("Content-Encoding", c.coding)
			}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})))
		var got, gotClass string
		if failure, ok := errors.AsType[*action.Error](err); ok {
			output, got, gotClass = failure.Output, err.Error(), class(t, err)
		}
		if got += string(expr.Encode(output.(map[string]any)["body"])); gotClass != c.class || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s (%s)", c, got, gotClass)
		}
	}
}
