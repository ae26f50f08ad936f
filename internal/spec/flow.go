package spec

// Flow is a document of kind flow.
type Flow struct {
	Meta
	On []Trigger `spec:"on,one" doc:"What starts the flow. Without it, only other flows call this one."`
	Starting
	Priority    Int    `spec:"priority" doc:"Matching flows start lowest first. The default is 10."`
	Exclusive   Bool   `spec:"exclusive" doc:"A match hides the event from flows of later priority."`
	Concurrency Int    `spec:"concurrency" min:"1" doc:"At most this many runs at once, across all nodes."`
	Steps       []Step `spec:"steps" doc:"The steps, run top to bottom."`
	Output      Value  `spec:"output" doc:"The run's result."`
}

// Starting holds what flows and notifications both say about starting a run.
type Starting struct {
	Enabled  Bool   `spec:"enabled" doc:"With false, its triggers start nothing and live runs finish."`
	Key      Expr   `spec:"key" doc:"An expression for the business key, such as payload.orderId."`
	Overlap  Text   `spec:"overlap" enum:"allow,queue,skip" doc:"What a run does while another with its key is unfinished. The default is allow."`
	CancelOn []Text `spec:"cancel_on,one" doc:"Event patterns that cancel the runs with the same key."`
	Input    Object `spec:"input" doc:"A JSON Schema for the payload."`
}

// Trigger starts a flow on an event or a schedule.
type Trigger struct {
	Mapping
	Event Text `spec:"event,short" doc:"A topic pattern: * is one word, # is any number."`
	When  Expr `spec:"when" doc:"A condition on the event."`
	Cron  Text `spec:"cron" doc:"A schedule: five fields, six with seconds first, @daily and the like, or @every 5m."`
	Zone  Text `spec:"zone" doc:"The schedule's time zone, such as Asia/Shanghai. The default is UTC."`
}

// Step holds the fields of every type of step. The compiler checks which go together.
type Step struct {
	Mapping
	ID          Name  `spec:"id,required" doc:"A name that is unique in the flow."`
	Description Prose `spec:"description" doc:"A note for people."`
	If          Expr  `spec:"if" doc:"The step is skipped unless this holds."`
	Next        Name  `spec:"next" doc:"The id of the step to go on at, or end."`
	OnError     Name  `spec:"on_error" doc:"Where to go if the step fails: an id, end or hold."`
	OnTimeout   Name  `spec:"on_timeout" doc:"Where to go if the step times out. The default is on_error."`

	Do Text `spec:"do" doc:"The action to run, such as http, publish, emit or log."`
	Attempt
	IdempotencyKey Template `spec:"idempotency_key" doc:"Replaces the key that Baton makes for the call."`
	Undo           *Undo    `spec:"undo" doc:"The action that takes this one back."`

	Switch      []Case          `spec:"switch" doc:"Jump at the first case that holds."`
	Set         Object          `spec:"set" doc:"Values to write to data."`
	Sleep       *Sleep          `spec:"sleep" doc:"Wait for a duration, or until a time."`
	Wait        *Wait           `spec:"wait" doc:"Wait for an event. Needs a timeout."`
	Approve     *Approve        `spec:"approve" doc:"Wait for a person's decision. Needs a timeout."`
	Parallel    []Named[[]Step] `spec:"parallel,named" doc:"Branches to run at once, by name."`
	Each        Expr            `spec:"each" doc:"An expression for a list; steps run once per item."`
	Concurrency Int             `spec:"concurrency" min:"1" max:"1000" doc:"How many items of each run at once. The default is 1."`
	Steps       []Step          `spec:"steps" doc:"The steps for one item of each."`
	Call        Name            `spec:"call" doc:"The flow to run; with is its payload."`
	Fail        Template        `spec:"fail" doc:"Fail with this message."`
	Suppress    Template        `spec:"suppress" doc:"End the run, or the called flow that it is in, on purpose, with this reason."`
}

// Attempt holds what a step and an undo both say about running an action.
type Attempt struct {
	With      Value    `spec:"with" doc:"The action's arguments, or the called flow's payload."`
	Timeout   Duration `spec:"timeout" doc:"How long to wait, such as 30s. For an action it bounds one attempt, and the default is 10s."`
	Retry     *Retry   `spec:"retry" doc:"How transient errors are retried."`
	OkWhen    Expr     `spec:"ok_when" doc:"The call fails unless this holds of result."`
	RetryWhen Expr     `spec:"retry_when" doc:"The call is retried while this holds of result."`
}

// Undo is the action that takes a step back.
type Undo struct {
	Mapping
	Do Text `spec:"do,required" doc:"The action to run."`
	Attempt
}

// Retry is a call's policy for transient errors.
type Retry struct {
	Mapping
	Attempts   Int      `spec:"attempts" min:"1" doc:"Attempts in all, the first included. The default is 4."`
	Backoff    Duration `spec:"backoff" doc:"The first pause, which then doubles. The default is 1s."`
	MaxBackoff Duration `spec:"max_backoff" doc:"The longest pause. The default is 5m, or backoff if that is longer."`
}

// Case is one entry of a switch.
type Case struct {
	Mapping
	When Expr `spec:"when" doc:"The condition. Without it, this case is the default."`
	Next Name `spec:"next,required" doc:"The id of the step to go on at, or end."`
}

// Sleep is a pause.
type Sleep struct {
	Mapping
	For   Duration `spec:"for,short" doc:"A duration, such as 30s, 5m or 7d."`
	Until Template `spec:"until" doc:"A time with a zone, such as 2027-01-02T15:04:05Z."`
}

// Wait is a wait for an event.
type Wait struct {
	Mapping
	Event []Text `spec:"event,required,one,short" doc:"The topic patterns to wait for."`
	Key   Expr   `spec:"key" doc:"An expression that finds this run's key in the event. The default is the flow's."`
}

// Approve is a wait for a person.
type Approve struct {
	Mapping
	Title Template `spec:"title,required,short" doc:"The question that the person sees."`
}
