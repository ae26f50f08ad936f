package spec

// Notification is a document of kind notification.
type Notification struct {
	Meta
	On []Trigger `spec:"on,one" doc:"The events that send it. Without any, only the API and the notify action do."`
	To Value     `spec:"to" doc:"The receiver, unless the sender names one: a contact's name, an object with id, phone or email, or a list of those."`
	Starting
	Expires  Duration     `spec:"expires" doc:"It is not sent after this long, quiet hours not counted. The default is 30m."`
	Quiet    *Quiet       `spec:"quiet" doc:"Hours of the day in which it is held."`
	Limit    *Limit       `spec:"limit" doc:"How many one receiver may get."`
	Title    Template     `spec:"title" doc:"The message's title."`
	Body     Template     `spec:"body" doc:"The message's text."`
	Channels []Way        `spec:"channels,required,one" doc:"The channels, tried in order until one works."`
	Fanout   Bool         `spec:"fanout" doc:"With true, it is sent on all the channels."`
	Chain    []Link       `spec:"chain" doc:"The links that it passes, in place of the default chain: built-in ones by name, and any steps."`
	Escalate []Escalation `spec:"escalate,one" doc:"Whom to tell next while nobody has acknowledged."`
}

// Quiet is a window of the day.
type Quiet struct {
	Mapping
	From Text `spec:"from,required" doc:"When the quiet hours begin, such as 22:00."`
	To   Text `spec:"to,required" doc:"When they end, such as 08:00."`
	Zone Text `spec:"zone,required" doc:"Their time zone, such as Asia/Shanghai."`
}

// Limit bounds the notifications to one receiver.
type Limit struct {
	Mapping
	Count Int      `spec:"count,required" min:"1" max:"10000" doc:"At most this many in any window."`
	Per   Duration `spec:"per,required" doc:"The window's length, such as 10m."`
	Over  Text     `spec:"over,required" enum:"drop,delay,digest" doc:"What becomes of the others, which is drop, delay or digest."`
}

// Way is a notification's use of one channel.
type Way struct {
	Mapping
	Name      Name           `spec:"name,required,short" doc:"The channel's name."`
	Timeout   Duration       `spec:"timeout" doc:"How long one attempt may take. The default is 10s."`
	Retry     *Retry         `spec:"retry" doc:"How transient errors are retried."`
	Overrides []Named[Value] `spec:",rest" doc:"Another title or body for this channel, or a field of its provider's, such as an SMS template."`
}

// Link is one link of a chain: a built-in one, or else a step.
type Link struct {
	Step
	Builtin Text `spec:",short" doc:"The name of a built-in link."`
}

// Escalation is one level of those who are told while nobody answers.
type Escalation struct {
	Mapping
	After    Duration `spec:"after,required" doc:"How long to wait for an acknowledgement, such as 10m."`
	To       Value    `spec:"to,required" doc:"The receivers of this level."`
	Channels []Way    `spec:"channels,one" doc:"The channels of this level. The default is the notification's."`
}

// Contact is a document of kind contact.
type Contact struct {
	Meta
	ID     Text          `spec:"id" doc:"Whose inbox and limit are meant. The default is the name."`
	Phone  Text          `spec:"phone" doc:"A phone number, best with + and its country code."`
	Email  Text          `spec:"email" doc:"An email address."`
	Others []Named[Text] `spec:",rest" doc:"An id that a provider knows the person by, such as dingtalk or wecom."`
}
