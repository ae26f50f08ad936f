package demo_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/demo"
)

func TestTheDefinitionsReachOnlyTheStandIn(t *testing.T) {
	for _, broker := range []bool{false, true} {
		text := demo.Definitions("http://shop.test", broker)
		catalog, err := compile.Sources(text)
		if err != nil {
			t.Fatal(err)
		}
		if len(catalog.Brokers) > 0 != broker || catalog.Vars["shop"] != "http://shop.test" || !strings.Contains(text, "url: http://shop.test/sms") {
			t.Errorf("with broker %v, the definitions are:\n%s", broker, text)
		}
	}
}

func TestTheTrickleLeavesWorkForAPerson(t *testing.T) {
	shop := httptest.NewServer(demo.Shop())
	defer shop.Close()
	for name, value := range demo.Secrets(shop.URL, "") {
		t.Setenv(name, value)
	}
	const token = "a-token-for-the-test-of-the-demo"
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	node, err := baton.Open(ctx, baton.Options{
		DB: filepath.Join(t.TempDir(), "baton.db"), Token: token, PublicURL: "http://baton.test", Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = node.Close(t.Context()) }()
	if err := node.Load(ctx, demo.Definitions(shop.URL, false)); err != nil {
		t.Fatal(err)
	}

	var needs api.NeedsPerson
	full := func() bool {
		return min(needs.Failed.Count, needs.DeadLetters.Count, needs.Approvals.Count, needs.Unanswered.Count) > 0
	}
	err = demo.Trickle(ctx, time.Tick(time.Millisecond), func(ctx context.Context, id, eventType string, data map[string]any) error {
		request, answer := httptest.NewRequest(http.MethodGet, "/api/v1/overview", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		node.Handler().ServeHTTP(answer, request)
		var overview api.Overview
		if err := json.Unmarshal(answer.Body.Bytes(), &overview); err != nil {
			return err
		}
		if needs = overview.NeedsPerson; full() {
			cancel()
		}
		_, err := node.Publish(ctx, baton.Event{ID: id, Type: eventType, Data: data})
		return err
	})
	if !full() {
		t.Fatalf("%v, with %+v", err, needs)
	}
}
