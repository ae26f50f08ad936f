package compile

import (
	"regexp"
	"strings"

	"golang.org/x/text/width"

	"baton.example/baton/internal/address"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const hintReceiver = "write a contact's name, an object such as {phone: ...}, or a list of those"

// localNumber is all that can be asked of a number without a country code, as
// only the server knows its region.
var localNumber = regexp.MustCompile(`^[-(). \x{a0}]*(\d[-(). \x{a0}]*){4,17}$`)

func (c *compiler) contact(doc *spec.Contact) *program.Contact {
	fields := map[string]any{"id": doc.Name.Text}
	for _, f := range doc.Fields {
		switch name := f.Key.Text; {
		case name == "kind", name == "name", name == "description":
		case strings.Contains(f.Value.Text, "${"):
			c.Add(f.Value.Pos(), "address", "a contact's fields are constants, and cannot hold ${...}", "write it out")
		default:
			c.checkAddress(f)
			fields[name] = f.Value.Text
		}
	}
	return &program.Contact{Header: c.unit.Header, Fields: fields}
}

// checkAddress checks one constant field of a receiver.
func (c *compiler) checkAddress(f spec.Field) {
	name, text := f.Key.Text, f.Value.Text
	switch meant := expr.Nearest(name, "email", "phone"); {
	case name == "email":
		if _, err := address.Email(text); err != nil {
			c.Add(f.Value.Pos(), "address", spec.Quote(text)+" is not an email address", "write one such as duty@example.com")
		}
	case name == "phone":
		if _, err := address.Phone(text, ""); err != nil && !localNumber.MatchString(width.Fold.String(text)) {
			c.Add(f.Value.Pos(), "address", spec.Quote(text)+" is not a phone number", "write one such as +8613800001111")
		}
	case meant != "":
		c.Add(f.Key.Pos(), "unknown-field", "unknown field "+spec.Quote(name), "did you mean "+spec.Quote(meant)+"?")
	}
}

func (c *compiler) receivers(to *spec.Node, scope expr.Scope) *expr.Template {
	c.checkReceivers(to)
	return c.template(to, scope)
}

// checkReceivers checks the parts of a `to` that no run can change.
func (c *compiler) checkReceivers(to *spec.Node) {
	switch {
	case to == nil:
	case to.Type != spec.ListType:
		c.checkReceiver(to)
	case len(to.Items) == 0:
		c.Add(to.Pos(), "empty", "to is empty", hintReceiver)
	default:
		for _, item := range to.Items {
			c.checkReceiver(item)
		}
	}
}

func (c *compiler) checkReceiver(n *spec.Node) {
	literal := func(n *spec.Node) bool { return n.Text != "" && !strings.Contains(n.Text, "${") }
	switch {
	case n.Type == spec.MapType:
		for _, f := range n.Fields {
			if f.Value.Type >= spec.ListType {
				c.Add(f.Value.Pos(), "type", spec.Quote(f.Key.Text)+" must be text", "for several people, make to a list")
			} else if f.Value.Type != spec.NullType && literal(f.Value) {
				c.checkAddress(f)
			}
		}
	case n.Type != spec.StringType || n.Text == "":
		c.Add(n.Pos(), "type", "this is not a receiver", hintReceiver)
	case literal(n):
		c.unit.contacts = append(c.unit.contacts, mention{n.Text, n.Pos()})
	}
}
