package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const (
	defaultExchange    = "baton.events"
	defaultPrefetch    = 256
	defaultConcurrency = 64
)

var (
	messageScope = expr.ScopeOf(expr.Message, expr.Body, expr.Vars)
	requestScope = expr.ScopeOf(expr.Headers, expr.Body, expr.Vars)

	loneSecret = regexp.MustCompile(`^\$\{ *secrets\.(\w+) *\}$`)
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	rateText   = regexp.MustCompile(`^(\d+(?:\.\d+)?) */ *(\d*)(s|m|h|d)$`)
)

func (c *compiler) broker(doc *spec.Broker) *program.Broker {
	broker := &program.Broker{
		Header:   c.unit.Header,
		URL:      c.text(doc.URL.Node, settingScope, expr.ParseURL),
		Exchange: cmp.Or(c.amqpName(doc.Exchange), defaultExchange),
		ID:       c.expr(doc.ID, messageScope),
		Payload:  c.expr(doc.Payload, messageScope),
	}
	if broker.URL != nil {
		c.unit.outlets = []outlet{{pos: doc.URL.Pos(), url: broker.URL, protocol: amqp, secrets: secretUses(doc.URL.Node, broker.URL, "url")}}
	}
	seen := map[string]bool{}
	for _, q := range doc.Queues {
		if seen[q.Name.Text] {
			c.Add(q.Name.Pos(), "duplicate-name", "the queue "+spec.Quote(q.Name.Text)+" is listed twice", "list it once, with all its patterns in bind")
		}
		seen[q.Name.Text] = true
		for _, pattern := range q.Bind {
			c.amqpName(pattern)
		}
		broker.Queues = append(broker.Queues, program.BrokerQueue{
			Name: c.amqpName(q.Name), Bind: c.patterns(q.Bind...),
			Prefetch: q.Prefetch.Or(defaultPrefetch), Classic: q.Type.Or("quorum") == "classic",
		})
	}
	return broker
}

func (c *compiler) amqpName(t spec.Text) string {
	const maxBytes = 255 // an AMQP short string
	name := t.Or("")
	switch {
	case len(name) > maxBytes:
		c.Add(t.Pos(), "name", fmt.Sprintf("the name is %d bytes long; AMQP's limit is %d", len(name), maxBytes), "shorten it")
	case strings.Contains(name, "${"):
		c.Add(t.Pos(), "name", "a queue, exchange or binding is a constant, and cannot hold ${...}", "write it out")
	}
	return name
}

func (c *compiler) hook(doc *spec.Hook) *program.Hook {
	hook := &program.Hook{
		Header:  c.unit.Header,
		Type:    c.expr(doc.EventType, requestScope),
		ID:      c.expr(doc.ID, requestScope),
		Payload: c.expr(doc.Payload, requestScope),
	}
	if hook.Type == nil && !strings.ContainsAny(doc.EventType.Text, `"'( `) {
		c.Problems[0].Hint = fmt.Sprintf(`type is an expression; for a fixed type, write type: '%s'`, spec.Quote(doc.EventType.Text))
	}
	c.checkHeaderReads(doc.EventType, hook.Type)
	c.checkHeaderReads(doc.ID, hook.ID)
	c.checkHeaderReads(doc.Payload, hook.Payload)
	switch {
	case doc.Token.Given() == (doc.HMAC != nil):
		c.Add(doc.Pos(), "choice", "a hook needs either token or hmac", "write token: ${secrets.NAME}, or hmac with header and secret")
	case doc.Token.Given():
		hook.Token = c.credential(doc.Token, "token")
	default:
		hook.HMACHeader, hook.HMACSecret = doc.HMAC.Header.Text, c.credential(doc.HMAC.Secret, "hmac.secret")
		if !headerName.MatchString(hook.HMACHeader) {
			c.Add(doc.HMAC.Header.Pos(), "name", spec.Quote(hook.HMACHeader)+" is not a header's name", "write one such as X-Signature")
		}
	}
	return hook
}

// checkHeaderReads refuses a header that no call can have. Even ?? is no excuse: behind it, an id would be lost unnoticed.
func (c *compiler) checkHeaderReads(source spec.Expr, e *expr.Expr) {
	if e == nil || c.unit.restored {
		return
	}
	for _, r := range e.Reads() {
		if r.Root != expr.Headers || len(r.Path) == 0 {
			continue
		}
		name := r.Path[0]
		at := source.PosAt(max(strings.Index(source.Text, name), 0))
		switch lower := strings.ToLower(name); {
		case program.IsCredentialHeader(lower):
			c.Add(at, "unknown-header", "a hook cannot read the header "+spec.Quote(name)+", which holds credentials", "")
		case lower != name:
			c.Add(at, "unknown-header", "no header is named "+spec.Quote(name)+", since their names are in lower case", "write "+spec.Quote(lower))
		}
	}
}

func (c *compiler) credential(t spec.Template, field string) *expr.Template {
	if !loneSecret.MatchString(t.Text) {
		c.plainSecret(t.Pos(), field)
		return nil
	}
	secret := c.template(t.Node, expr.ScopeOf(expr.Secrets))
	c.unit.outlets = append(c.unit.outlets, outlet{pos: t.Pos(), secrets: secretUses(t.Node, secret, field)})
	return secret
}

func (c *compiler) plainSecret(at spec.Pos, field string) {
	c.Add(at, "plain-secret", field+" must be a secret, since definitions are stored and shown", "write ${secrets.NAME} and set BATON_SECRET_NAME")
}

func (c *compiler) target(doc *spec.Target) *program.Target {
	if host, err := targetHost(doc.Host.Text); err != nil {
		c.Add(doc.Host.Pos(), "url", "the target has no valid host", "write one such as api.example.com, 10.0.0.5:8080 or ${secrets.NAME}")
	} else {
		c.unit.lane = hostLane(host)
	}
	target := &program.Target{Header: c.unit.Header, Concurrency: doc.Concurrency.Or(defaultConcurrency)}
	if doc.Rate.Given() {
		target.PerSecond = c.rate(doc.Rate)
	}
	return target
}

func (c *compiler) rate(t spec.Text) float64 {
	rate := perSecond(t.Text)
	if rate == 0 {
		c.Add(t.Pos(), "rate", spec.Quote(t.Text)+" is not a rate above zero", "write one such as 100/s, 20/m or 500/h")
	}
	return rate
}

// targetHost reads a host, which may be written as a URL.
func targetHost(text string) (host string, err error) {
	switch secret := loneSecret.FindStringSubmatch(text); {
	case secret != nil:
		return secretOpening + secret[1] + "}", nil
	case strings.Contains(text, "://"):
		_, host, err = web.origin(text)
		return host, err
	}
	return normalHost(strings.TrimSuffix(text, ":"+web.securePort), web.plainPort)
}

// perSecond returns zero for what is not a rate.
func perSecond(text string) float64 {
	parts := rateText.FindStringSubmatch(text)
	if parts == nil {
		return 0
	}
	count, countErr := strconv.ParseFloat(parts[1], 64)
	period, periodErr := expr.Duration(cmp.Or(parts[2], "1") + parts[3])
	if countErr != nil || periodErr != nil || period == 0 {
		return 0
	}
	return count / period.Seconds()
}
