package baton_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/action"
	"baton.example/baton/internal/testenv"
)

func errOf[T any](_ T, err error) error { return err }

func TestErrorsCanBeToldApart(t *testing.T) {
	ctx := t.Context()
	node, done := temporary(ctx, door+"\n---\n{kind: flow, name: nap, on: nap, steps: [{id: a, sleep: 1h}]}")
	for _, key := range []string{"..", "/", "a/b?c#d", "好 %"} {
		if entity, err := node.Fire(ctx, "door", key, baton.Event{Type: "fitted"}); err != nil || entity.State != "shut" {
			t.Errorf("the key %q: %v, %v", key, entity, err)
		}
	}
	over, cancel := context.WithCancel(ctx)
	cancel()
	nap := must(node.Publish(ctx, baton.Event{Type: "nap"})).Runs[0]
	clash := action.New("http", "", func(context.Context, action.Call, struct{}) (any, error) { return nil, nil })
	cases := [][2]error{
		{errOf(node.Publish(ctx, baton.Event{})), baton.ErrInvalid},
		{errOf(node.Publish(ctx, baton.Event{Type: "a", Data: func() {}})), baton.ErrInvalid},
		{errOf(node.Fire(ctx, "door", "", baton.Event{Type: "fitted"})), baton.ErrInvalid},
		{node.Load(ctx, "kind: flwo"), baton.ErrInvalid},
		{errOf(baton.Open(ctx, baton.Options{DB: filepath.Join(t.TempDir(), "db"), Actions: []action.Action{clash}})), baton.ErrInvalid},
		{errOf(node.Fire(ctx, "door", "back", baton.Event{Type: "opened"})), baton.ErrNotFound},
		{errOf(node.Notify(ctx, "none", baton.Notification{})), baton.ErrNotFound},
		{errOf(node.Wait(ctx, "none")), baton.ErrNotFound},
		{errOf(node.Wait(over, nap)), context.Canceled},
	}
	done()
	for i, c := range append(cases, [2]error{errOf(node.Wait(ctx, nap)), baton.ErrClosed}) {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}

func TestANegativeLimitIsRefused(t *testing.T) {
	_, err := baton.Open(t.Context(), baton.Options{DB: filepath.Join(t.TempDir(), "db"), Limits: baton.Limits{Hops: -1}})
	if err == nil || !strings.Contains(err.Error(), "negative") {
		t.Errorf("got %v", err)
	}
}

func TestPublishTellsOfADeadLetter(t *testing.T) {
	node, done := temporary(t.Context(), "{kind: flow, name: a, on: [{event: a, when: payload.n > 1}], steps: [{id: a, sleep: 1h}]}")
	defer done()
	if got := must(node.Publish(t.Context(), baton.Event{Type: "a", Data: struct{}{}})).DeadLetters; len(got) != 1 || !strings.Contains(got[0].Reason, "payload.n") {
		t.Errorf("got %+v", got)
	}
}

func TestAGoActionIsRetriedAndHeldToItsSchema(t *testing.T) {
	ctx := t.Context()
	flaky := action.New("flaky", "", func(_ context.Context, call action.Call, in struct{ N int }) (int, error) {
		if call.Attempt == 1 {
			return 0, &action.Error{Err: errors.New("later"), Transient: true, Output: in}
		}
		return in.N + call.Attempt, nil
	})
	node, done := temporary(ctx, `{kind: flow, name: a, on: a, output: "${steps.a}", steps: [{id: a, do: flaky, retry: {backoff: 1ms}, with: {N: "${payload.n}"}}]}`, flaky)
	defer done()
	for n, want := range map[any]string{40: "42", "x": "with.N must be of type integer"} {
		run := must(node.Wait(ctx, must(node.Publish(ctx, baton.Event{Type: "a", Data: map[string]any{"n": n}})).Runs[0]))
		if !strings.Contains(string(run.Output)+run.Reason, want) {
			t.Errorf("with %v: %+v", n, run)
		}
	}
	for with, want := range map[string]string{"{n: 1}": `did you mean "N"`, "{}": `needs "N"`, "{N: x}": "with.N must be of type integer", "[]": "must be a mapping"} {
		if err := node.Load(ctx, "{kind: flow, name: b, steps: [{id: a, do: flaky, with: "+with+"}]}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v", with, err)
		}
	}
}

func TestAFlowUsesSQL(t *testing.T) {
	ctx := t.Context()
	url := testenv.Postgres(t)
	// Where the server asks for no password, this is one that the data spells too.
	t.Setenv("BATON_SECRET_DB", strings.Replace(url, "//root@", "//root:1234@", 1))
	flow := func(with string) string {
		return `{kind: flow, name: a, on: a, output: "${steps.a.rows[0].n}", steps: [{id: a, do: sql, with: {` + with + `}}]}`
	}
	node, done := temporary(ctx, flow(`url: "${secrets.DB}", statement: "SELECT $1::numeric + 1 AS n", params: ["${payload}"]`))
	defer done()
	if run := must(node.Wait(ctx, must(node.Publish(ctx, baton.Event{Type: "a", Data: uint64(12345678901234567890)})).Runs[0])); string(run.Output) != "12345678901234567891" {
		t.Errorf("%s %s", run.Reason, run.Output)
	}
	for with, want := range map[string]string{
		`url: "${secrets.DB}", statement: "SELECT ${payload}"`:          "statement is a constant",
		`url: "${secrets.DB}", statement: "/* a */ set autocommit = 0"`: "acts on the connection",
		`url: "${secrets.DB}", statement: "SELECT 1", params: 1`:        "params must be a list",
		`url: "postgres://db/shop", statement: "SELECT 1"`:              "url must be a secret",
	} {
		if err := node.Load(ctx, flow(with)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v", with, err)
		}
	}
}

func TestAModuleOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	requirements := strings.Replace(string(must(os.ReadFile("go.mod"))), "module baton.example/baton", "module shop.example/shop", 1)
	for name, text := range map[string]string{
		"go.mod":  requirements + "\nrequire baton.example/baton v0.0.0\nreplace baton.example/baton => \"" + filepath.ToSlash(must(os.Getwd())) + "\"\n",
		"go.sum":  string(must(os.ReadFile("go.sum"))),
		"main.go": string(must(os.ReadFile("examples/library/main.go"))),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".")
	run.Dir, run.Env, run.Stderr = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off"), t.Output()
	if out, err := run.Output(); err != nil || string(out) != "succeeded \"Hello, Li\"\n" {
		t.Errorf("%s: %v", out, err)
	}
}

func TestAGoActionThatTimesOutIsRepeatedAndUndone(t *testing.T) {
	for name, report := range map[string]func(error) error{
		"as it is":         func(err error) error { return err },
		"as transient":     action.Transient,
		"in its own words": func(error) error { return errors.New("the bank hung up") },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, repeats := t.Context(), make(chan bool, 2)
			charge := action.New("charge", "", func(ctx context.Context, call action.Call, _ struct{}) (any, error) {
				repeats <- call.Repeat
				<-ctx.Done()
				return nil, report(ctx.Err())
			})
			node, done := temporary(ctx, `{kind: flow, name: a, on: a, steps: [
				{id: a, do: charge, timeout: 1ms, retry: {attempts: 2, backoff: 1ms}, undo: {do: log, with: {message: refund}}}]}`, charge)
			defer done()
			run := must(node.Wait(ctx, must(node.Publish(ctx, baton.Event{Type: "a"})).Runs[0]))
			if run.Status != "undone" || !strings.Contains(run.Reason, "timed out after 1ms") {
				t.Errorf("the run is %s: %s", run.Status, run.Reason)
			}
			if len(repeats) != 2 || <-repeats || !<-repeats {
				t.Error("want two attempts, of which the second is a repeat")
			}
		})
	}
}

func TestIDsThatAreNotUTF8AreRefused(t *testing.T) {
	ctx := t.Context()
	node, done := temporary(ctx, door+"\n---\n{kind: notification, name: hi, to: {id: u}, body: hi, channels: [inbox]}")
	defer done()
	for id, want := range map[string]error{"\xd5\xc5": baton.ErrInvalid, "张\ufffd": nil} {
		for i, err := range []error{
			errOf(node.Publish(ctx, baton.Event{ID: id, Type: "a"})),
			errOf(node.Fire(ctx, "door", "front", baton.Event{ID: id, Type: "fitted"})),
			errOf(node.Notify(ctx, "hi", baton.Notification{ID: id})),
		} {
			if !errors.Is(err, want) {
				t.Errorf("case %d with %q: got %v, want %v", i, id, err, want)
			}
		}
	}
}
