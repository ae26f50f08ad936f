package baton

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"unicode/utf8"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

// Event is something that happened.
type Event struct {
	// ID makes a repeat harmless. Without one, a repeat cannot be recognised.
	ID   string `json:"id,omitempty"`
	Type string `json:"type"`
	// Data is written by encoding/json.
	Data any `json:"data,omitempty"`
}

// Notification asks for a notification to be sent.
type Notification struct {
	// ID makes a repeat harmless.
	ID string `json:"id,omitempty"`
	// To is a contact's name, an object with any of id, phone and email, or a
	// list of those. With nil, the definition names the receivers.
	To   any `json:"to,omitempty"`
	Data any `json:"data,omitempty"`
}

// Accepted says that an event or a notification is stored.
type Accepted struct {
	ID        string
	Duplicate bool
	// Runs holds the ids of the runs that it started, the first time it came.
	Runs []string
	// DeadLetters are those that it has just become, since something that wanted it could not take it.
	DeadLetters []DeadLetter `json:"dead_letters"`
}

// DeadLetter says why a flow, a machine or a notification could not take an event.
type DeadLetter struct{ ID, Reason string }

// Entity is an entity as an event has left it.
type Entity struct {
	State string
	// Path holds the state and those around it, outermost first.
	Path []string
	Data json.RawMessage
	// Run is the id of the run of the transition's steps, if it has any.
	Run string
	// Deferred says that the event waits for a state that takes it.
	Deferred bool
}

// Run is a run that has ended or failed.
type Run struct {
	ID, Name, Key string
	// Status is succeeded, failed, undone, cancelled, suppressed or expired, and Reason explains all but the first.
	Status, Reason string
	Output         json.RawMessage
}

// Load saves the documents in a YAML or JSON text: all of them, or none. One that is unchanged makes no new version.
func (n *Node) Load(ctx context.Context, text string) error {
	return n.save(ctx, spec.File{Name: "text", Text: []byte(text)})
}

// LoadFS is Load for the .yaml, .yml and .json files in a file system, such as an embed.FS.
func (n *Node) LoadFS(ctx context.Context, fsys fs.FS) error {
	files, err := registry.ReadFS(fsys)
	if err != nil {
		return err
	}
	return n.save(ctx, files...)
}

func (n *Node) save(ctx context.Context, files ...spec.File) error {
	contentType, body := api.Upload(files)
	return n.ask(ctx, http.MethodPut, "/definitions", contentType, body, &struct{}{})
}

// Publish stores an event, and starts the flows that it triggers.
func (n *Node) Publish(ctx context.Context, event Event) (Accepted, error) {
	return n.post[Accepted](ctx, event.ID, event, "events")
}

// Fire sends an event to the entity with a key. If its state has no row for the event, the error is ErrRejected.
func (n *Node) Fire(ctx context.Context, machine, key string, event Event) (Entity, error) {
	return n.post[Entity](ctx, event.ID, event, "machines", machine, key)
}

// Notify sends the notification with a name, as one run for each receiver.
func (n *Node) Notify(ctx context.Context, name string, notification Notification) (Accepted, error) {
	return n.post[Accepted](ctx, notification.ID, notification, "notifications", name)
}

// Wait returns a run once it has ended or failed, on whichever node. A run that failed is no error: see its Status.
func (n *Node) Wait(ctx context.Context, id string) (Run, error) {
	var run api.Run
	for !run.Settled() {
		run = api.Run{}
		if err := n.ask(ctx, http.MethodGet, api.Path("runs", id)+"?limit=1&wait=1m", "", nil, &run); err != nil {
			return Run{}, err
		}
	}
	return Run{run.ID, run.Name, run.Key, run.Status, run.Reason, run.Output}, nil
}

func (n *Node) post[Out any](ctx context.Context, id string, in any, segments ...string) (out Out, err error) {
	// encoding/json writes each stray byte as U+FFFD, which would make different ids duplicates.
	if !utf8.ValidString(id) {
		return out, &Error{Kind: ErrInvalid, Message: fmt.Sprintf("the id %q is not UTF-8: write its bytes in hex or base64", id)}
	}
	body, err := json.Marshal(in)
	if err != nil {
		return out, &Error{Kind: ErrInvalid, Message: err.Error()}
	}
	err = n.ask(ctx, http.MethodPost, api.Path(segments...), "application/json", body, &out)
	return out, err
}

func (n *Node) ask(ctx context.Context, method, path, contentType string, body []byte, out any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := n.api.Local(ctx, programName, method, path, contentType, body, out)
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return cmp.Or[error](ctx.Err(), n.errorOf(problem))
	}
	return err
}
