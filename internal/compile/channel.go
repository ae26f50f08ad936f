package compile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/channel"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

var settingScope = expr.ScopeOf(expr.Vars, expr.Secrets)

func (c *compiler) channel(doc *spec.Channel) *program.Channel {
	out := &program.Channel{Header: c.unit.Header, Type: doc.Provider.Text}
	provider := channel.Lookup(out.Type)
	switch {
	case provider == nil:
		var types []string
		for _, p := range channel.Providers() {
			types = append(types, p.Type)
		}
		c.Unknown(doc.Provider.Pos(), "channel type", out.Type, slices.Values(types))
		return out
	case out.Name == program.Inbox && out.Type != program.Inbox:
		c.Add(doc.Name.Pos(), "name", `the channel named "inbox" is always the in-app one`, "choose another name")
	}
	before := len(c.Problems)
	settings, given := map[string]*expr.Template{}, map[string]bool{}
	for _, setting := range doc.Settings {
		settings[setting.Name.Text], given[setting.Name.Text] = c.setting(provider, setting), true
	}
	if len(c.Problems) == before { // or a misspelled setting would be missed as well
		require(&c.Problems, doc.Provider.Pos(), "a channel of type "+out.Type, provider.Settings, given)
	}
	if len(c.Problems) == before && provider.Check != nil {
		if err := provider.Check(given); err != nil {
			c.Add(doc.Provider.Pos(), "choice", err.Error(), "")
		}
	}
	if out.Settings = expr.Object(settings); len(c.Problems) == before {
		c.channelOutlets(doc, provider, out.Settings)
	}

	traits := provider.Traits(given)
	out.Address, out.Group, out.Pace = traits.Address, traits.Group, traits.Pace
	out.Repeatable = traits.Deduplicates || doc.OnUnknown.Or("skip") == "resend"
	if doc.Rate.Given() {
		const slowest = 365 * day
		out.Pace = time.Duration(min(float64(time.Second)/c.rate(doc.Rate), float64(slowest)))
	}
	return out
}

func (c *compiler) setting(provider *channel.Provider, setting spec.Named[spec.Template]) *expr.Template {
	name, value := setting.Name.Text, setting.Value.Node
	i := slices.IndexFunc(provider.Settings, func(f channel.Field) bool { return f.Name == name })
	if i < 0 {
		c.Unknown(setting.Name.Pos(), "field", name, slices.Values(fieldNames(provider.Settings, "on_unknown", "rate", "description")))
		return nil
	}
	var t *expr.Template
	if name == "url" {
		t = c.text(value, settingScope, expr.ParseURL)
	} else {
		t = c.template(value, settingScope)
	}
	if t != nil && provider.Settings[i].Secret && len(t.Secrets()) == 0 {
		c.plainSecret(value.Pos(), name)
	}
	if check := provider.Settings[i].Check; check != nil && t != nil && !c.unit.restored {
		if constant, ok := t.Constant(); ok {
			text, _ := expr.Text(constant) // Null is as bad as empty.
			if err := check(strings.TrimSpace(text)); err != nil {
				c.Add(value.Pos(), "type", err.Error(), "")
			}
		}
	}
	return t
}

func fieldNames(fields []channel.Field, others ...string) []string {
	for _, f := range fields {
		others = append(others, f.Name)
	}
	return others
}

func require(problems *spec.Problems, at spec.Pos, who string, fields []channel.Field, given map[string]bool) {
	for _, f := range fields {
		if f.Required && !given[f.Name] {
			problems.Missing(at, fmt.Sprintf("%s needs %q", who, f.Name), f.Doc)
		}
	}
}

// channelOutlets notes where a channel's messages go, and with them all its secrets.
func (c *compiler) channelOutlets(doc *spec.Channel, provider *channel.Provider, settings *expr.Template) {
	add := func(at spec.Pos, url *expr.Template, p *protocol) {
		c.unit.outlets = append(c.unit.outlets, outlet{pos: at, url: url, protocol: p, secrets: secretUses(doc.Node, settings, "")})
	}
	switch where := doc.Get(provider.Destination); {
	case where == nil:
		for _, origin := range provider.Origins {
			add(doc.Provider.Pos(), expr.Literal(origin), web)
		}
	case provider.Destination == "url":
		add(where.Pos(), settings.Field("url"), web)
	default:
		// Another port is another server, and another tls may bare the password.
		url := provider.Type
		if tls := doc.Get("tls"); tls != nil {
			url += "+" + tls.Text
		}
		url += "://" + where.Text
		if port := doc.Get("port"); port != nil {
			url += ":" + port.Text
		}
		t, err := expr.ParseText(url, settingScope)
		if err != nil {
			c.syntaxError(where, err)
		}
		add(where.Pos(), t, nil)
	}
}

// way is a notification's use of a channel, with the fields that it overrides.
type way struct {
	channel   mention
	overrides []mention
}

// wording lists the overrides that every channel takes.
var wording = []string{"title", "body"}

func (c *flowCompiler) ways(docs []spec.Way, send *program.Step) (steps []*program.Step) {
	for _, doc := range docs {
		name := doc.Name.Text
		used, with := way{channel: mention{name, doc.Name.Pos()}}, map[string]*expr.Template{}
		for _, override := range doc.Overrides {
			key, value := override.Name.Text, override.Value.Node
			if !slices.Contains(wording, key) {
				used.overrides = append(used.overrides, mention{key, override.Name.Pos()})
			} else if value.Type == spec.NullType || value.Type >= spec.ListType {
				c.Add(value.Pos(), "type", key+" must be text", "put it in quotes")
			}
			with[key] = c.template(value, wordingScope)
		}
		lane := "channel:" + name
		step := &program.Step{
			ID: sendLink + "/" + name, Within: send,
			Timeout: cmp.Or(c.timeout(doc.Timeout, linkScope), fixed(program.DefaultTimeout)),
			Op: &program.Call{
				Action: "channel", Channel: name, With: expr.Object(with), Retry: c.retry(doc.Retry, linkScope),
				Lane: func(any) (string, error) { return lane, nil },
			},
		}
		if other := c.out.Steps[step.ID]; other != nil && other.Within == send {
			c.Add(doc.Name.Pos(), "duplicate-name", "the channel "+spec.Quote(name)+" is listed twice", "list it once; for more attempts, give it retry")
		}
		c.out.Steps[step.ID], c.unit.ways, steps = step, append(c.unit.ways, used), append(steps, step)
	}
	return steps
}

func (l *linker) checkWay(w way) {
	found := l.catalog.Channel(w.channel.name)
	if found == nil {
		names := slices.AppendSeq([]string{program.Inbox}, maps.Keys(l.catalog.Channels))
		l.Unknown(w.channel.pos, "channel", w.channel.name, slices.Values(names))
		return
	}
	provider := channel.Lookup(found.Type)
	if provider == nil {
		return // already reported
	}
	before, known, given := len(l.Problems), fieldNames(provider.Overrides, "title", "body", "retry", "timeout"), map[string]bool{}
	for _, override := range w.overrides {
		if given[override.name] = true; !slices.Contains(known, override.name) {
			l.Unknown(override.pos, "field", override.name, slices.Values(known))
			l.Problems[len(l.Problems)-1].Message += " for a channel of type " + found.Type
		}
	}
	if len(l.Problems) == before {
		require(&l.Problems, w.channel.pos, "a message on "+spec.Quote(found.Name), provider.Overrides, given)
	}
}
