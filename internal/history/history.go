// Package history reads what a run did back out of its pages: the path that it
// took, the answers that its calls got, and what people decided.
package history

import (
	"cmp"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// Pages is the history of a run or an entity.
type Pages []*core.Page

// Entries yields each entry with its time.
func (h Pages) Entries() iter.Seq2[core.Time, *core.Entry] {
	return func(yield func(core.Time, *core.Entry) bool) {
		for _, page := range h {
			for _, e := range page.Entries {
				if !yield(page.At, e) {
					return
				}
			}
		}
	}
}

// Path lists the steps that a run took, in the order in which they ended, or the states that an entity entered.
func (h Pages) Path() []string {
	path := []string{}
	for _, e := range h.Entries() {
		switch {
		case e.Outcome == core.Moved && e.Move.To != e.Move.From:
			path = append(path, e.Move.To)
		case e.Step == "":
		case e.Outcome == core.StepSucceeded:
			path = append(path, Place(e))
		case e.Outcome == core.StepFailed || e.Outcome == core.StepTimedOut:
			path = append(path, Place(e)+" ("+e.Outcome.String()+")")
		}
	}
	return path
}

// Place names the step of an entry as a path does.
func Place(e *core.Entry) string {
	place := strings.TrimPrefix(e.Flow+"/"+e.Step, "/")
	if e.Undoing {
		return "undo " + place
	}
	return place
}

// Output returns a run's result as JSON, or nil.
func (h Pages) Output(run *core.Run) []byte {
	if run.Output.IsZero() {
		return nil
	}
	return h[run.Output.Page-1].Entries[run.Output.Index].Output
}

// Call is a request with the answers that its attempts got.
type Call struct {
	Request *core.Entry
	At      core.Time
	Answers []Answer
}

// Answer is how an attempt ended, as the action reported it: before ok_when and retry_when had their say.
type Answer struct {
	At      core.Time
	Output  []byte
	Failure *core.Failure
}

// Calls lists a run's calls, oldest first.
func (h Pages) Calls() (calls []*Call) {
	type thread struct {
		place string
		item  int
	}
	// Items of nested loops can share a place and an index. Their answers cannot be told apart, so none counts.
	open, flying, mixed := map[thread]*Call{}, map[thread]int{}, map[*Call]bool{}
	last := map[*Call]*core.Entry{}
	for at, e := range h.Entries() {
		t := thread{Place(e), e.Item}
		call := open[t]
		switch {
		case e.Request != nil:
			calls = append(calls, &Call{Request: e, At: at})
			if open[t] = calls[len(calls)-1]; flying[t] > 0 {
				mixed[call], mixed[open[t]] = true, true
			}
			flying[t]++
		case call == nil:
		case e.Outcome == core.StepInDoubt && len(call.Answers) > 0 && call.Answers[len(call.Answers)-1].Failure != nil:
			call.Answers[len(call.Answers)-1].Failure.Unknown = true
		case e.Attempt > 0:
			before := last[call]
			if before != nil && before.Outcome == core.StepRetrying && before.Attempt == e.Attempt {
				call.Answers = call.Answers[:len(call.Answers)-1] // It spent no attempt: the target or the node was down.
			}
			call.Answers, last[call] = append(call.Answers, Answer{at, e.Output, failureOf(call.Request, e, before)}), e
		}
		if e.Request == nil && e.Outcome != core.StepRetrying {
			flying[t] = max(flying[t]-1, 0)
		}
	}
	for call := range mixed {
		call.Answers = nil
	}
	return calls
}

func failureOf(request, e, before *core.Entry) *core.Failure {
	if request.Request.Action == "http" && e.Output != nil {
		with, _ := expr.Decode(request.Input) // The core wrote both.
		output, _ := expr.Decode(e.Output)
		if failure := HTTPFailure(with, output, before != nil && e.Outcome == core.StepRetrying); failure != nil {
			return failure
		}
	}
	judged := strings.HasPrefix(e.Note, "ok_when") || strings.HasPrefix(e.Note, "retry_when")
	if e.Outcome == core.StepSucceeded || judged {
		return nil
	}
	message, doubted := strings.CutSuffix(e.Note, "; "+core.Doubt)
	timeout := e.Outcome == core.StepTimedOut
	return &core.Failure{
		Message: message, Timeout: timeout, Unknown: timeout || doubted,
		Transient: timeout || e.Outcome == core.StepRetrying || before != nil && before.Outcome == core.StepRetrying && before.Note == e.Note,
	}
}

// HTTPFailure returns the failure that the http action reports along with an output, or nil.
// repeat says that the target may have seen the call before.
func HTTPFailure(with, output any, repeat bool) *core.Failure {
	request, _ := with.(map[string]any)
	answer, _ := output.(map[string]any)
	number, _ := answer["status"].(expr.Number)
	status, _ := number.Int64()
	if status < http.StatusMultipleChoices {
		return nil
	}
	response := &http.Response{StatusCode: int(status), Header: http.Header{}}
	if headers, _ := answer["headers"].(map[string]any); headers["retry-after"] != nil {
		text, _ := expr.Text(headers["retry-after"]) // Only null has no text.
		response.Header.Set("Retry-After", text)
	}
	text, _ := request["url"].(string)
	address, _ := url.Parse(text) // One that begins with a secret has no host to name.
	failure := builtin.StatusFailure(cmp.Or(cmp.Or(address, &url.URL{}).Host, "the target"), response, repeat)
	return &core.Failure{Message: failure.Err.Error(), Transient: failure.Transient, Unknown: failure.Unknown, RetryAfter: failure.RetryAfter}
}

// Decision is a person's input to a run, without the run's id.
type Decision struct {
	At core.Time
	core.Operate
}

// Decisions lists what people did to a run, but for migrations.
func (h Pages) Decisions() (decisions []Decision) {
	for _, page := range h {
		for i, e := range page.Entries {
			what, comment, _ := strings.Cut(e.Note, ": ")
			if e.Outcome != core.Operated || strings.HasPrefix(what, string(core.OpMigrate)) {
				continue
			}
			d := Decision{page.At, Operation(what)}
			d.By, d.Comment = e.By, comment
			d.aim(page.Entries[i+1:])
			decisions = append(decisions, d)
		}
	}
	return decisions
}

// aim names the step that an approval or a skip was for, by the entries that followed it.
func (d *Decision) aim(after []*core.Entry) {
	skipped := func(e *core.Entry) bool { return e.Outcome == core.StepSkipped }
	switch i := slices.IndexFunc(after, skipped); {
	case d.Op == core.OpApprove && len(after) > 0:
		d.Step = Spot(after[0])
	case d.Op == core.OpSkip && i >= 0:
		d.Step, d.Output = Spot(after[i]), after[i].Output
		if i+1 < len(after) && skipped(after[i+1]) && after[i+1].Step == after[i].Step {
			d.Step = after[i].Step // It was for all the items.
		}
	}
}

// Spot names an entry's step as an operator does, with its called flow and its item.
func Spot(e *core.Entry) string { return core.StepName(e.Flow, e.Step, core.ItemIndex(e.Item)) }

// Operation returns the input that a word in a history stands for.
func Operation(word string) core.Operate {
	if word == "reject" {
		return core.Operate{Op: core.OpApprove}
	}
	return core.Operate{Op: core.Operation(word), Approved: true}
}
