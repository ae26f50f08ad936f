package channel

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	netmail "net/mail"
	"net/textproto"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"baton.example/baton/action"
	"baton.example/baton/internal/builtin"
)

func init() {
	register(&Provider{
		Type: "smtp",
		Settings: []Field{
			{Name: "host", Doc: "The mail server's name.", Required: true, Check: checkMailHost},
			{Name: "port", Doc: "By default 587, or 465 with tls: implicit, or 25 with tls: none.", Check: checkMailPort},
			{Name: "tls", Doc: "starttls, implicit or none. By default starttls, or implicit on port 465.", Check: checkMailTLS},
			{Name: "from", Doc: "The sender, such as Shop <noreply@example.com>.", Required: true, Check: checkSender},
			{Name: "username", Doc: "The account to sign in to."},
			{Name: "password", Doc: "The account's password.", Secret: true},
		},
		Check:       func(given map[string]bool) error { return together(given, "username", "password") },
		Traits:      always(Traits{Address: "email"}),
		Destination: "host",
		open:        openSMTP,
		vet:         func(m *message) error { return addressTo(mail.NewMsg(), m) },
	})
}

// maxSubject keeps the subject within one line of a header, in bytes.
const maxSubject = 900

var smtpPorts = map[string]string{"starttls": "587", "implicit": "465", "none": "25"}

var smtpFixes = map[int]string{
	530: "the server wants a username and password",
	535: "check the username and password; some services want an app password or authorisation code",
	550: "check that the mailbox exists, and that the account may send as from",
	552: "the mailbox is full or the message is too large",
	553: "check that the account may send as from",
}

type mailer struct {
	host, port, tls    string
	username, password string
	from               *netmail.Address
}

func openSMTP(s settings) (sendFunc, error) {
	o, err := newMailer(s)
	return o.send, err
}

func newMailer(s settings) (o mailer, err error) {
	o = mailer{host: s["host"], tls: strings.ToLower(s["tls"]), username: s["username"], password: s["password"]}
	if o.tls == "" && s["port"] == smtpPorts["implicit"] {
		o.tls = "implicit"
	}
	o.tls = cmp.Or(o.tls, "starttls")
	o.port = cmp.Or(s["port"], smtpPorts[o.tls])
	o.from, err = parseSender(s["from"])
	return o, cmp.Or(checkMailTLS(o.tls), checkMailPort(o.port), checkMailHost(o.host), err)
}

func (o mailer) send(ctx context.Context, m *message) (string, error) {
	letter, err := o.compose(m)
	if err != nil {
		return "", err
	}
	// The library heeds a context only while it dials, and leaves the connection open when it fails.
	alive, hangUp := context.WithCancel(ctx)
	defer hangUp()
	policy := mail.NoTLS
	if o.tls == "starttls" {
		policy = mail.TLSMandatory
	}
	client, err := mail.NewClient(o.host, mail.WithTLSPolicy(policy), mail.WithoutNoop(), mail.WithoutRset(), mail.WithTimeout(10*time.Minute),
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return o.dial(alive) }))
	if err != nil {
		return "", err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err == nil && o.username != "" {
		err = session.Auth(o.auth(session))
	}
	if err == nil {
		err = client.SendWithSMTPClient(session, letter)
	}
	if !letter.IsDelivered() {
		return "", o.failure(ctx, m, err)
	}
	// The message is accepted, so how the session ends does not matter.
	defer time.AfterFunc(time.Second, hangUp).Stop()
	_ = session.Quit()
	return letter.GetMessageID(), nil
}

func addressTo(letter *mail.Msg, m *message) error {
	if letter.To(m.address) != nil {
		return errors.New("the receiver's email is not an address")
	}
	return nil
}

func (o mailer) compose(m *message) (*mail.Msg, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.FromMailAddress(o.from)
	if err := addressTo(letter, m); err != nil {
		return nil, err
	}
	// A reader would decode "=?" as the start of an encoded word.
	subject := strings.ReplaceAll(oneLine(cmp.Or(m.title, text(m.with["notification"]))), "=?", "= ?")
	letter.Subject(fit(subject, m.link, maxBytes(maxSubject)))
	letter.SetMessageIDWithValue(m.digest() + o.from.Address[strings.LastIndexByte(o.from.Address, '@'):])
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // so that no absence reply comes back
	if m.traceparent != "" {
		letter.SetGenHeader("Traceparent", m.traceparent)
	}
	letter.SetBodyString(mail.TypeTextPlain, cmp.Or(m.body, m.title))
	return letter, nil
}

// dial returns a connection that closes when ctx ends.
func (o mailer) dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(o.host, o.port))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if o.tls == "implicit" {
		return tls.Client(conn, &tls.Config{ServerName: o.host}), nil
	}
	return conn, nil
}

// auth picks a mechanism. Both refuse to send a password in the clear to another machine.
func (o mailer) auth(session *smtp.Client) smtp.Auth {
	if _, offered := session.Extension("AUTH"); strings.Contains(offered, "LOGIN") && !strings.Contains(offered, "PLAIN") {
		return smtp.LoginAuth(o.username, o.password, o.host, false)
	}
	return smtp.PlainAuth("", o.username, o.password, o.host, false)
}

func (o mailer) failure(ctx context.Context, m *message, err error) error {
	code, said := 0, err.Error()
	reply, replied := errors.AsType[*textproto.Error](err)
	sending, begun := errors.AsType[*mail.SendError](err)
	_, network := errors.AsType[net.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if replied {
		code, said = reply.Code, reply.Msg
	} else if begun {
		code = sending.ErrorCode()
		said, _, _ = strings.Cut(said, ", affected ")
	}
	switch {
	case code != 0:
		what := fmt.Sprintf("%s answered %d", o.host, code)
		return &action.Error{Err: errors.New(explain(what, m.quote(said), smtpFixes[code])), Transient: code/100 == 4}
	case begun:
		// Until the final dot, the server has nothing to deliver.
		err = fmt.Errorf("no answer from %s: %w", o.host, cmp.Or(ctx.Err(), errors.New(m.quote(said))))
		return &action.Error{Err: err, Transient: true, Unknown: sending.Reason == mail.ErrSMTPDataClose}
	case network || untrusted || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return builtin.NetworkFailure(ctx, net.JoinHostPort(o.host, o.port), err, false)
	}
	return errors.New(explain("cannot start a session with "+o.host, m.quote(said), "check port and tls"))
}
