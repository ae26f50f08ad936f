package compile

import (
	"fmt"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// outlet is a place where a definition touches the outside: a URL, a broker by
// name, a lane, or none of them for a hook's credential.
type outlet struct {
	pos spec.Pos
	url *expr.Template
	// protocol is nil for a URL that only sums up a channel's settings.
	protocol *protocol
	broker   string
	// lane is that of a database, or of an action that is not built in.
	lane    string
	secrets []secretUse
}

type secretUse struct{ name, field string }

// secretUses lists the secrets in a template, with the path of the field that holds each.
func secretUses(n *spec.Node, t *expr.Template, path string) []secretUse {
	var uses []secretUse
	if n.Type == spec.MapType && len(t.Secrets()) > 0 {
		for _, f := range n.Fields {
			uses = append(uses, secretUses(f.Value, t.Field(f.Key.Text), strings.TrimPrefix(path+"."+f.Key.Text, "."))...)
		}
		return uses
	}
	for _, name := range t.Secrets() {
		uses = append(uses, secretUse{name, path})
	}
	return uses
}

// destination works out where an outlet's URL leads, as far as vars settle it.
func (o outlet) destination(vars map[string]any) (scheme, host string, err error) {
	if o.url == nil {
		return "", o.lane, nil
	}
	head, whole := o.url.Head()
	sealed, err := head.Seal(&expr.Env{expr.Vars: vars})
	if err != nil {
		return "", "", err
	}
	url, _ := sealed.Value.(string)
	if o.protocol == nil {
		scheme, host, _ = strings.Cut(url, "://")
		return scheme, host, nil
	}
	if rest := strings.Replace(url, "://", "", 1); !whole && authority(rest) == rest {
		return "", url + "<run data>", nil
	}
	return o.protocol.origin(url)
}

// Grant is something that a definition may do only if an admin has allowed it:
// reach a host, or with Secret set, use a secret in one place.
type Grant struct {
	// Host is a host, or for a secret the whole destination.
	Host string
	// Secret is used in this Field of the definition with this Kind and Name.
	Secret, Kind, Name, Field string
}

func (g Grant) String() string {
	if g.Secret == "" {
		return "reaches the new host " + spec.Quote(g.Host)
	}
	text := fmt.Sprintf("uses secrets.%s in %s of %s %s", g.Secret, spec.Quote(g.Field), g.Kind, spec.Quote(g.Name))
	if g.Host != "" {
		text += ", sent to " + spec.Quote(g.Host)
	}
	return text
}

// Grants lists what checked units need under the given vars, with one place that needs each.
func Grants(units []*Unit, vars map[string]any) map[Grant]spec.Pos {
	brokers := map[string]outlet{}
	for _, u := range units {
		if u.Kind == "broker" {
			brokers[u.Name] = u.outlets[0]
		}
	}
	grants := map[Grant]spec.Pos{}
	for _, u := range units {
		for _, out := range u.outlets {
			via := out
			if out.broker != "" {
				via = brokers[out.broker]
			}
			scheme, host, _ := via.destination(vars) // Check has reported any error
			if out.url != nil {
				grants[Grant{Host: host}] = out.pos
			}
			for _, use := range out.secrets {
				grants[Grant{strings.TrimPrefix(scheme+"://"+host, "://"), use.name, u.Kind, u.Name, use.field}] = out.pos
			}
		}
	}
	return grants
}
