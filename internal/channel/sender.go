package channel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"baton.example/baton/action"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Catalogs gives the definitions in force.
type Catalogs interface {
	Current() *program.Catalog
}

// Secrets fills in a channel's settings, and keeps them out of what comes back.
type Secrets interface {
	Lookup(name string) (string, error)
	Scrub(value any, used []string) any
}

// Config is what a Sender needs.
type Config struct {
	Catalogs Catalogs
	Secrets  Secrets
	// AckURL makes the link that acknowledges a run. It is called only for a message that has one.
	AckURL func(run string) (string, error)
}

// Sender sends on every channel of the current catalog. It is safe for concurrent use.
type Sender struct {
	config Config
	opened sync.Map // of *opened, by channel name
}

// opened is a channel ready to send, with what it was made from. It is never changed.
type opened struct {
	catalog  *program.Catalog
	secrets  map[string]string
	provider *Provider
	settings settings
	address  string
	send     sendFunc
}

// New returns a Sender. It connects to nothing until it sends.
func New(config Config) *Sender { return &Sender{config: config} }

// Send is the action "channel". call.With holds channel, notification, to,
// title, body and the provider's overrides. The output is {id} if the provider
// names the message, and otherwise null. Every error is an *action.Error.
func (s *Sender) Send(ctx context.Context, call action.Call) (any, error) {
	id, err := s.send(ctx, call)
	if err != nil {
		failure, ok := errors.AsType[*action.Error](err)
		if !ok {
			failure = &action.Error{Err: err}
		}
		// An open breaker would hold the message here, when the next channel could take it.
		failure.Unavailable = false
		return nil, failure
	}
	if id == "" {
		return nil, nil
	}
	return map[string]any{"id": id}, nil
}

func (s *Sender) send(ctx context.Context, call action.Call) (string, error) {
	catalog, name := s.config.Catalogs.Current(), text(call.With["channel"])
	channel := catalog.Channel(name)
	if channel == nil {
		return "", fmt.Errorf("there is no channel %s", name)
	}
	o, err := s.open(catalog, channel)
	if err != nil {
		return "", fmt.Errorf("channel %s: %w", name, err)
	}

	m := &message{key: call.IdempotencyKey, run: call.Run, traceparent: call.Traceparent, secrets: s.config.Secrets, used: channel.Settings.Secrets()}
	if m.key == "" {
		m.key = rand.Text()
	}
	if err := m.fill(call.With, s.config.AckURL); err != nil {
		return "", err
	}
	if err := o.provider.admit(m, name, o.address); err != nil {
		return "", err
	}
	id, err := o.send(ctx, m)
	return m.quote(id), err
}

// CheckSend returns the error with which Send would refuse a call's message. It reads no setting, and sends nothing.
func CheckSend(catalog *program.Catalog, call action.Call) error {
	name := text(call.With["channel"])
	channel := catalog.Channel(name)
	if channel == nil {
		return fmt.Errorf("there is no channel %s", name)
	}
	return Lookup(channel.Type).admit(&message{with: call.With}, name, channel.Address)
}

// admit gives a message its address, from that field of its receiver, and checks that it can be sent.
func (p *Provider) admit(m *message, channel, addressField string) error {
	if addressField != "" {
		to, _ := m.with["to"].(map[string]any)
		if m.address = text(to[addressField]); m.address == "" {
			return fmt.Errorf("channel %s needs a receiver with the field %q", channel, addressField)
		}
	}
	for _, field := range p.Overrides {
		if field.Required && text(m.with[field.Name]) == "" {
			return fmt.Errorf("a message on channel %s needs %q", channel, field.Name)
		}
	}
	if p.vet == nil {
		return nil
	}
	return p.vet(m)
}

// open renders a channel's settings only when the catalog or a secret has
// changed, and keeps its keys and tokens for as long as they render the same.
func (s *Sender) open(catalog *program.Catalog, channel *program.Channel) (*opened, error) {
	known, _ := s.opened.Load(channel.Name)
	old, _ := known.(*opened)
	if old != nil && old.catalog == catalog && s.unchanged(old.secrets) {
		return old, nil
	}
	o := &opened{catalog: catalog, provider: Lookup(channel.Type)}
	if o.provider == nil || o.provider.open == nil {
		return nil, fmt.Errorf("the type %s has no provider to send through", channel.Type)
	}
	err := s.render(o, channel.Settings)
	if err != nil {
		return nil, err
	}
	if old != nil && old.provider == o.provider && maps.Equal(old.settings, o.settings) {
		o.send = old.send
	} else if o.send, err = o.provider.open(o.settings); err != nil {
		return nil, err
	}
	s.opened.Store(channel.Name, o)
	return o, nil
}

func (s *Sender) unchanged(secrets map[string]string) bool {
	for name, was := range secrets {
		if now, err := s.config.Secrets.Lookup(name); err != nil || now != was {
			return false
		}
	}
	return true
}

// render fills in the settings, the secrets that they hold, and the address that follows from them.
func (s *Sender) render(o *opened, template *expr.Template) error {
	sealed, err := template.Seal(&expr.Env{expr.Vars: o.catalog.Vars})
	if err != nil {
		return err
	}
	o.secrets, o.settings = map[string]string{}, settings{}
	value, err := expr.Unseal(sealed.Value, sealed.Splices, func(name string) (string, error) {
		secret, err := s.config.Secrets.Lookup(name)
		o.secrets[name] = secret
		return secret, err
	})
	if err != nil {
		return err
	}
	fields, _ := value.(map[string]any)
	given := map[string]bool{}
	for _, field := range o.provider.Settings {
		value, ok := fields[field.Name]
		if !ok && !field.Required {
			continue
		}
		// An empty var must not turn an app into a robot, or a url into the provider's own.
		setting := strings.TrimSpace(text(value))
		if setting == "" {
			return fmt.Errorf("%s is empty", field.Name)
		}
		o.settings[field.Name], given[field.Name] = setting, true
	}
	o.address = o.provider.Traits(given).Address
	if o.provider.Check != nil {
		return o.provider.Check(given)
	}
	return nil
}

// base is the address of a provider's API, with no slash at its end.
func (s settings) base(origin string) string { return strings.TrimRight(cmp.Or(s["url"], origin), "/") }

// text returns a value as it is written, and "" for null.
func text(value any) string {
	if value == nil {
		return ""
	}
	written, _ := expr.Text(value) // only null has no text
	return written
}
