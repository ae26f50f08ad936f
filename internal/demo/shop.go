package demo

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// Shop returns the services and providers that the example calls.
func Shop() http.Handler {
	mux := http.NewServeMux()
	answer := func(pattern string, body func(*http.Request) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body(r))
		})
	}
	always := func(pattern, body string) { answer(pattern, func(*http.Request) string { return body }) }
	always("/", `{"ok": true}`)
	always("/chat", `{"errcode": 0, "errmsg": "ok"}`)
	always("/sms/", `{"Code": "OK", "BizId": "demo"}`)
	always("/refunds", `{"code": "SUCCESS"}`)
	always("/blacklist", `{"listed": false}`)
	answer("/users/{id}", func(r *http.Request) string {
		return fmt.Sprintf(`{"isNew": %t, "orders": 1}`, strings.HasPrefix(r.PathValue("id"), "new"))
	})

	// A sold-out line is refused once, so that a person's retry has a happy end.
	var refused sync.Map
	mux.HandleFunc("/stock/"+soldOut+"/reserve", func(w http.ResponseWriter, r *http.Request) {
		if _, again := refused.LoadOrStore(r.Header.Get("Idempotency-Key"), true); !again {
			w.WriteHeader(http.StatusUnprocessableEntity)
			_, _ = io.WriteString(w, `{"error": "sold out; more arrives in a moment"}`)
		}
	})
	return mux
}
