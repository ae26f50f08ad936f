package channel

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"maps"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// mailbox is the session of a mail server that needs a password and acts by the receiver's name.
type mailbox struct {
	letters  chan *mail.Message
	silence  func()
	signedIn bool
	to       string
}

func (*mailbox) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailbox) Reset()                   {}
func (*mailbox) Logout() error            { return nil }

func (b *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if b.signedIn = user == "shop" && password == theSecret; !b.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (b *mailbox) Mail(string, *smtp.MailOptions) error {
	if !b.signedIn {
		return &smtp.SMTPError{Code: 530, Message: "sign in first"}
	}
	return nil
}

func (b *mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch b.to, _, _ = strings.Cut(to, "@"); b.to {
	case "nobody":
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	case "busy":
		return &smtp.SMTPError{Code: 450, Message: "try later"}
	case "silent-early":
		b.silence()
	}
	return nil
}

func (b *mailbox) Data(r io.Reader) error {
	b.letters <- must(mail.ReadMessage(bytes.NewReader(must(io.ReadAll(r)))))
	switch b.to {
	case "grey":
		return &smtp.SMTPError{Code: 451, Message: "greylisted"}
	case "spam":
		return &smtp.SMTPError{Code: 554, Message: "bad link " + ackLink}
	case "silent":
		b.silence()
	}
	return nil
}

// startMail serves box with one kind of TLS, and returns the settings that reach it.
func startMail(t *testing.T, security string, box mailbox) settings {
	return startMailAt(t, "127.0.0.1", security, box)
}

func startMailAt(t *testing.T, host, security string, box mailbox) settings {
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return new(box), nil }))
	server.ErrorLog, server.AllowInsecureAuth = log.New(io.Discard, "", 0), security == "none"
	listener := must(net.Listen("tcp", host+":0"))
	switch security {
	case "starttls":
		server.TLSConfig = trusted
	case "implicit":
		listener = tls.NewListener(listener, trusted)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	given := settings{"host": host, "port": port, "from": "商城 <shop@example.com>", "username": "shop", "password": "${secrets.S}"}
	if security != "starttls" {
		given["tls"] = security
	}
	return given
}

func to(name string) object { return object{"to": object{"email": name + "@example.com"}} }

func TestMailArrivesAsText(t *testing.T) {
	for _, security := range []string{"starttls", "implicit", "none"} {
		t.Run(security, func(t *testing.T) {
			letters := make(chan *mail.Message, 1)
			r := newRig(t, "smtp", startMail(t, security, mailbox{letters: letters}))
			long := strings.Repeat("订", 7000)
			for title, want := range map[string]string{
				"订单\r\nBcc: eve@example.com": "订单 Bcc: eve@example.com",
				"=?utf-8?q?hidden?=":         "= ?utf-8?q?hidden?=",
				long:                         long[:897] + "…",
			} {
				output, failure := r.try(t.Context(), object{"title": title, "body": "<b>" + long + "\n.\n${ack_url}"})
				if failure != nil {
					t.Fatal(failure)
				}
				letter := <-letters
				header := letter.Header
				same(t, "subject", must(new(mime.WordDecoder).DecodeHeader(header.Get("Subject"))), want)
				same(t, "headers", []string{header.Get("Bcc"), header.Get("To"), must(header.AddressList("From"))[0].Name, header.Get("Content-Type")},
					[]string{"", "<ann@example.com>", "商城", "text/plain; charset=UTF-8"})
				same(t, "body", string(must(io.ReadAll(quotedprintable.NewReader(letter.Body)))), "<b>"+long+"\r\n.\r\n"+ackLink+"\r\n")
				same(t, "output", output, object{"id": header.Get("Message-ID")})
			}
		})
	}
}

func TestMailRefusals(t *testing.T) {
	letters := make(chan *mail.Message, 10)
	given := startMail(t, "starttls", mailbox{letters: letters})
	r := newRig(t, "smtp", given)
	r.expect(to("nobody"), "permanent", "no such user")
	r.expect(to("busy"), "retry", "answered 450")
	r.expect(to("a@example.com\r\nRCPT TO:<eve"), "permanent", "not an address")
	same(t, "letters", len(letters), 0)

	r.expect(to("grey"), "retry", "greylisted")
	r.expect(to("ann"), "sent", "")
	for range 2 {
		same(t, "Message-ID", (<-letters).Header.Get("Message-ID"), "<"+sha("r1-c1")[:32]+"@example.com>")
	}
	r.expect(to("spam"), "permanent", "bad link [URL]")

	expectWith := func(changes settings, class, words string) {
		t.Helper()
		changed := maps.Clone(given)
		maps.Copy(changed, changes)
		r.define("smtp", changed)
		r.expect(nil, class, words)
	}
	expectWith(settings{"password": "wrong"}, "permanent", "check the username and password")
	expectWith(settings{"tls": "implicit"}, "permanent", "TLS handshake")
	expectWith(startMailAt(t, "127.0.0.2", "starttls", mailbox{}), "permanent", "certificate")
	expectWith(settings{"port": startMail(t, "none", mailbox{})["port"]}, "permanent", "does not support STARTTLS")
	closed := must(net.Listen("tcp", "127.0.0.1:0"))
	closed.Close()
	expectWith(settings{"port": strings.TrimPrefix(closed.Addr().String(), "127.0.0.1:")}, "retry", "cannot connect")
}

func TestMailSilenceIsUnknownOnlyAfterTheFinalDot(t *testing.T) {
	for name, class := range map[string]string{"silent": "unknown", "silent-early": "retry"} {
		ctx, giveUp := context.WithCancel(t.Context())
		box := mailbox{letters: make(chan *mail.Message, 1), silence: func() { giveUp(); <-t.Context().Done() }}
		_, failure := newRig(t, "smtp", startMail(t, "starttls", box)).try(ctx, to(name))
		same(t, name, []any{classOf(failure), errors.Is(failure, context.Canceled)}, []any{class, true})
	}
}

func TestMailDefaults(t *testing.T) {
	for _, c := range [][3]string{{"", "", "587 starttls"}, {"465", "", "465 implicit"}, {"25", "", "25 starttls"}, {"", "Implicit", "465 implicit"}, {"", "none", "25 none"}} {
		o := must(newMailer(settings{"host": "mail.example", "from": "a@example.com", "port": c[0], "tls": c[1]}))
		same(t, "port and TLS", o.port+" "+o.tls, c[2])
	}
}

func TestMailSenderNeedsNoQuotes(t *testing.T) {
	letters := make(chan *mail.Message, 1)
	given := startMail(t, "none", mailbox{letters: letters})
	for written, name := range map[string]string{"商店, 客服": "商店, 客服", "Shop, Inc.": "Shop, Inc.", `[Shop]: 5" disks`: `[Shop]: 5" disks`, `"Shop, Inc."`: "Shop, Inc."} {
		given["from"] = written + " <noreply@example.com>"
		if _, failure := newRig(t, "smtp", given).try(t.Context(), nil); failure != nil {
			t.Errorf("%s: %v", written, failure)
			continue
		}
		same(t, written, *must(mail.ParseAddress((<-letters).Header.Get("From"))), mail.Address{Name: name, Address: "noreply@example.com"})
	}
}

func TestMailSettingsAreRefusedUnquoted(t *testing.T) {
	for _, c := range [][2]string{
		{"host", "u:Pa@hush@127.0.0.1"}, {"host", "smtp://u:hush/x@127.0.0.1"}, {"port", "hush"}, {"tls", "hush"},
		{"from", "hush"}, {"from", "hush@example.com, B <b@example.com>"}, {"from", "hush\r\nBcc: x <b@example.com>"},
	} {
		given := settings{"host": "127.0.0.1", "from": "a@example.com"}
		given[c[0]] = c[1]
		_, err := newMailer(given)
		if err == nil || !strings.HasPrefix(err.Error(), c[0]+" must") || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: %v", c, err)
		}
	}
}
