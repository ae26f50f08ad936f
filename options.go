package baton

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/address"
	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
)

// Options says how to open a Node. Only DB is required.
type Options struct {
	// DB is the path of a SQLite file, or a postgres:// URL.
	DB string
	// Dir is a directory of definitions to load and watch.
	Dir string
	// Actions are performed in this process. Open announces them, before it loads Dir.
	Actions []action.Action
	// Token is an admin token that is valid while this node runs, and is never stored.
	Token string
	// TokenFile is where an admin token is written if Token is empty and the database has none.
	TokenFile string
	// PublicURL is where people reach Handler, such as https://baton.example.com.
	// Without it, a message that has ${ack_url} cannot be sent.
	PublicURL string
	// Region is where a phone number without a country code is taken to be. It is CN if empty.
	Region string
	// Retain is how long a finished run is kept, and its event remembered. It is 30 days if zero.
	Retain time.Duration
	// Mask names the fields of users' data that the viewer role may not see, in any letter case and at any depth.
	Mask []string
	// Limits that are left at zero take their defaults.
	Limits Limits
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
}

// complete fills in the defaults, and refuses options that cannot work.
func (o *Options) complete() error {
	if l := o.Limits; min(l.EventBytes, l.DefinitionBytes, l.RequestBytes, l.RequestEvents, l.ValueBytes, l.Nesting, l.LoopItems, l.Spins, l.Hops) < 0 {
		return errors.New("a limit is negative: give one of at least 1, or 0 for the default")
	}
	o.Limits, o.Logger = o.Limits.withDefaults(), cmp.Or(o.Logger, slog.Default())
	o.Region = cmp.Or(o.Region, core.DefaultLimits().Region)
	// Retention passes each id once, so it must stay behind any commit that is still on its way.
	if o.Retain = cmp.Or(o.Retain, core.DefaultLimits().Retain); o.Retain < time.Minute {
		return errors.New("finished runs must be retained for at least a minute")
	}
	if o.DB == "" {
		return errors.New("no database is named: give the path of a SQLite file, or a postgres:// URL")
	}
	if o.PublicURL != "" {
		if err := auth.CheckPublicURL(o.PublicURL); err != nil {
			return err
		}
	}
	for _, host := range o.Limits.AllowHosts {
		if !canMatch(host) {
			return fmt.Errorf("the allowed host %q can match no URL: write host, host:port or *.domain", host)
		}
	}
	return address.CheckRegion(o.Region)
}

// canMatch reports whether an allowed host has one of the forms that a URL's host is compared with.
func canMatch(host string) bool {
	name, wild := strings.CutPrefix(strings.TrimSpace(host), "*.")
	return !strings.ContainsAny(name, "/*,@ \t\n") && (!wild || !strings.Contains(name, ":"))
}

// Limits bounds what definitions and senders may ask of a node.
type Limits struct {
	// EventBytes bounds an event's data and a target's response.
	EventBytes int
	// DefinitionBytes bounds a definition.
	DefinitionBytes int
	// RequestBytes bounds a request that holds several events or files. It is
	// raised to leave room for one of the largest size.
	RequestBytes int
	// RequestEvents bounds the events in a request.
	RequestEvents int
	// ValueBytes bounds any value that a step computes.
	ValueBytes int
	// Nesting bounds the depth of JSON and YAML.
	Nesting int
	// LoopItems bounds the list of an each step.
	LoopItems int
	// Spins bounds the steps that a thread takes without waiting.
	Spins int
	// Hops bounds a chain of events that cause events.
	Hops int
	// AllowHosts lists the hosts that run data may name in a URL: "host",
	// "host:port" or "*.domain".
	AllowHosts []string
}

// DefaultLimits returns the limits of a node with no settings.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	const envelope = 64 << 10
	usual := core.DefaultLimits()
	l.EventBytes = cmp.Or(l.EventBytes, usual.EventBytes)
	l.DefinitionBytes = cmp.Or(l.DefinitionBytes, 1<<20)
	l.RequestBytes = max(cmp.Or(l.RequestBytes, 16<<20), l.EventBytes+envelope, l.DefinitionBytes+envelope)
	l.RequestEvents = cmp.Or(l.RequestEvents, 1000)
	l.ValueBytes = cmp.Or(l.ValueBytes, usual.ValueBytes)
	l.Nesting = cmp.Or(l.Nesting, usual.Nesting)
	l.LoopItems = cmp.Or(l.LoopItems, usual.LoopItems)
	l.Spins = cmp.Or(l.Spins, usual.Spins)
	l.Hops = cmp.Or(l.Hops, usual.Hops)
	return l
}

func (o *Options) coreLimits() core.Limits {
	l := o.Limits
	return core.Limits{
		EventBytes: l.EventBytes, Nesting: l.Nesting, ValueBytes: l.ValueBytes,
		LoopItems: l.LoopItems, Spins: l.Spins, Hops: l.Hops, AllowHosts: l.AllowHosts,
		Region: o.Region, Retain: o.Retain,
	}
}
