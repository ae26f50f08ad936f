// Package channel sends notifications through providers: mail, chat, SMS and
// webhooks. Each provider is one file, which adds itself to the table here.
package channel

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/program"
)

// Provider is a type of channel.
type Provider struct {
	Type string
	// Settings are the fields of a channel document. Overrides are those of a
	// notification's entry in "channels", besides title and body.
	Settings, Overrides []Field
	// Check refuses a combination of settings. It may be nil.
	Check func(given map[string]bool) error
	// Traits may depend on the settings, which make a channel a group robot or an app.
	Traits func(given map[string]bool) Traits
	// Destination names the setting that says where messages and secrets go: "url",
	// or "host" for a bare host name. When it is not given, they go to Origins.
	Destination string
	Origins     []string

	// open does once what every send with these settings would repeat. Its errors quote no value.
	open func(settings) (sendFunc, error)
	// vet refuses a message that no settings could send. It may be nil.
	vet func(*message) error
}

// Field is a setting or an override. Every setting is a scalar.
type Field struct {
	Name, Doc string
	Required  bool
	// Secret says that it must be written with ${secrets.NAME}.
	Secret bool
	// Check refuses a value that no send could use, and does not quote it. It may be nil.
	Check func(value string) error
}

// Traits is what the core must know about a channel.
type Traits struct {
	// Address is the field of a receiver that it sends to, or "" if it needs none.
	Address string
	// Group is true for a chat, and Deduplicates if the other end drops a repeated send.
	Group, Deduplicates bool
	// Pace is the default least time between two sends.
	Pace time.Duration
}

// settings holds a channel's settings as text, with their secrets filled in.
type settings map[string]string

// sendFunc makes one attempt, and returns the provider's id for the message if it gives one.
// An error is permanent unless it is an *action.Error that says otherwise.
type sendFunc func(ctx context.Context, m *message) (id string, err error)

// The core delivers to the inbox itself.
var providers = map[string]*Provider{
	program.Inbox: {Type: program.Inbox, Traits: always(Traits{Address: "id", Deduplicates: true})},
}

func register(p *Provider) { providers[p.Type] = p }

// Providers lists every type of channel, by name.
func Providers() []*Provider {
	return slices.SortedFunc(maps.Values(providers), func(a, b *Provider) int { return strings.Compare(a.Type, b.Type) })
}

// Lookup returns the provider of a type, or nil.
func Lookup(typ string) *Provider { return providers[typ] }

func always(traits Traits) func(map[string]bool) Traits {
	return func(map[string]bool) Traits { return traits }
}

// together refuses some of the named settings without the rest.
func together(given map[string]bool, names ...string) error {
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return given[name] })
	if len(missing) == 0 || len(missing) == len(names) {
		return nil
	}
	return fmt.Errorf("%s is missing; these go together: %s", missing[0], strings.Join(names, ", "))
}

// robotOrApp is the Check of a provider that is a group robot, given by its url, or an app.
func robotOrApp(given map[string]bool, app ...string) error {
	if err := together(given, app...); err != nil || given["url"] || given[app[0]] {
		return err
	}
	return fmt.Errorf("give url for a group robot, or for an app: %s", strings.Join(app, ", "))
}

// urlField is the setting of a provider whose own address is known.
var urlField = Field{Name: "url", Doc: "Replaces the provider's address."}
