package diagram

import (
	"cmp"
	"strings"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

func transitions(m *spec.Machine) (rows [][]string) {
	for i, row := range m.Transitions {
		var steps []string
		for _, step := range row.Steps {
			steps = append(steps, step.ID.Text)
		}
		rows = append(rows, []string{
			number(i + 1), names(row.From), texts(row.Event, ", "), row.When.Or(""), row.Role.Or(""), row.To.Or("stays"), fieldNames(row.Set.Node),
			join("; ", strings.Join(steps, ", "), prefixed("then ", row.OnDone.Or(""))),
		})
	}
	return rows
}

// eachStep visits every step, with a name that tells its row, and where a failure without an exit goes.
func eachStep(doc *spec.Document, visit func(name string, step *spec.Step, raise string)) {
	var walk func(steps []spec.Step, suffix, raise string)
	walk = func(steps []spec.Step, suffix, raise string) {
		for i := range steps {
			step, inner := &steps[i], raise
			visit(step.ID.Text+suffix, step, raise)
			if step.OnError.Given() {
				inner = "as for " + step.ID.Text
			}
			walk(step.Steps, suffix, inner)
			for _, branch := range step.Parallel {
				walk(branch.Value, suffix, inner)
			}
		}
	}
	for row, steps := range doc.StepLists() {
		suffix, raise := "", "fail and wait for a person"
		for step := range spec.AllSteps(steps) {
			if step.Undo != nil || step.Call.Given() {
				raise = "undo what is done, or with nothing to undo, wait for a person"
			}
		}
		if row > 0 {
			suffix = " in row " + number(row)
			if report := doc.Body.(*spec.Machine).Transitions[row-1].OnError; report.Given() {
				raise = "undo what is done, and send " + report.Text
			}
		}
		walk(steps, suffix, raise)
	}
}

func failures(doc *spec.Document) (rows [][]string) {
	exit := func(to spec.Name, otherwise string) string {
		switch to.Or("") {
		case "":
			return otherwise
		case "end":
			return "end the list"
		case "hold":
			return "hold for a person"
		}
		return "go to " + to.Text
	}
	eachStep(doc, func(name string, step *spec.Step, raise string) {
		if step.Do.Or("log") == "log" && !step.Timeout.Given() && !step.OnError.Given() && !step.Fail.Given() && !step.Call.Given() && step.Undo == nil {
			return // only a mistake in an expression can fail it
		}
		timeout, attempts, onTimeout, undo := step.Timeout.Or(""), "", "", ""
		if leavesBaton(step.Do) {
			timeout, attempts = policy(step.Timeout, step.Retry)
		}
		if timeout != "" {
			onTimeout = exit(step.OnTimeout, "the same")
		}
		if u := step.Undo; u != nil {
			undo = actionText(u.Do, u.With.Node)
		}
		rows = append(rows, []string{name, timeout, attempts, exit(step.OnError, raise), onTimeout, undo})
	})
	if n, ok := doc.Body.(*spec.Notification); ok {
		for i, way := range n.Channels {
			timeout, attempts := policy(way.Timeout, way.Retry)
			onError := "fail, unless another channel has worked"
			if i+1 < len(n.Channels) && !n.Fanout.Or(false) {
				onError = "try " + n.Channels[i+1].Name.Text
			}
			rows = append(rows, []string{"send/" + way.Name.Text, timeout, attempts, onError, "", ""})
		}
	}
	return rows
}

func policy(limit spec.Duration, retry *spec.Retry) (timeout, attempts string) {
	return limit.Or(program.DefaultTimeout.String()), number(cmp.Or(retry, &spec.Retry{}).Attempts.Or(compile.DefaultAttempts))
}

func systems(doc *spec.Document) (rows [][]string) {
	var order []string
	users := map[string][]string{}
	touch := func(system, by string) {
		if system != "" && users[system] == nil {
			order = append(order, system)
		}
		users[system] = append(users[system], by)
	}
	eachStep(doc, func(name string, step *spec.Step, _ string) {
		touch(cmp.Or(systemOf(step.Do, step.With.Node), prefixed("flow ", step.Call.Or(""))), name)
		if u := step.Undo; u != nil {
			touch(systemOf(u.Do, u.With.Node), "the undo of "+name)
		}
	})
	if n, ok := doc.Body.(*spec.Notification); ok {
		for _, way := range n.Channels {
			touch("channel "+way.Name.Text, "send")
		}
		for i, level := range n.Escalate {
			for _, way := range level.Channels {
				touch("channel "+way.Name.Text, "escalation "+number(i+1))
			}
		}
	}
	for _, system := range order {
		rows = append(rows, []string{system, strings.Join(users[system], ", ")})
	}
	return rows
}

var overlaps = map[string]string{"allow": "Both run", "queue": "The later waits its turn", "skip": "The later is suppressed"}

func idempotency(doc *spec.Document) [][]string {
	rows := [][]string{{"An event", "The event's id", "The repeat is dropped"}}
	keyed := func(s spec.Starting) {
		if s.Key.Given() {
			rows = append(rows, []string{"A run, while one with its key is unfinished", s.Key.Text, overlaps[s.Overlap.Or("allow")]})
		}
	}
	switch body := doc.Body.(type) {
	case *spec.Flow:
		keyed(body.Starting)
	case *spec.Notification:
		keyed(body.Starting)
	case *spec.Machine:
		rows = append(rows, []string{"An event under a new id", body.Key.Or("The entity's key"), "It meets the entity's new state, and is rejected unless a row there takes it"})
	}
	eachStep(doc, func(name string, step *spec.Step, _ string) {
		key := step.IdempotencyKey.Or("Made by Baton, the same for every attempt")
		switch do := step.Do.Or("log"); {
		case do == "log":
		case !leavesBaton(step.Do):
			rows = append(rows, []string{name, "None needed", "It never does, as it is stored with its step"})
		case do == "http":
			rows = append(rows, []string{name, key, "The receiver must drop it by the Idempotency-Key header"})
		case do == "publish":
			rows = append(rows, []string{name, key, "The consumer must drop it by its message id"})
		case do == "sql":
			rows = append(rows, []string{name, key, "The statement runs again, so it must be safe to repeat"})
		default:
			rows = append(rows, []string{name, key, "The worker gets the same key, and must drop it"})
		}
	})
	return rows
}
