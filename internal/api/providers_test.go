package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/emersion/go-smtp"

	"baton.example/baton"
	"baton.example/baton/internal/api"
)

// mailroom is a mail server that refuses nobody@example.com, and notes each receiver that it is asked for.
type mailroom struct {
	mu    sync.Mutex
	asked []string
}

func (*mailroom) Mail(string, *smtp.MailOptions) error { return nil }
func (*mailroom) Reset()                               {}
func (*mailroom) Logout() error                        { return nil }

func (*mailroom) Data(letter io.Reader) error {
	_, err := io.Copy(io.Discard, letter)
	return err
}

func (m *mailroom) Rcpt(to string, _ *smtp.RcptOptions) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.asked = append(m.asked, to); to == "nobody@example.com" {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	return nil
}

func TestProvidersThroughTheChain(t *testing.T) {
	provider, room := newTarget(t), &mailroom{}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	mail := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return room, nil }))
	go func() { _ = mail.Serve(listener) }()
	t.Cleanup(func() { _ = mail.Close() })
	t.Setenv("BATON_SECRET_ROBOT", provider.url+"/robot")
	t.Setenv("BATON_SECRET_CHAT", provider.url+"/chat")
	c := open(t, baton.Options{})
	c.save(fmt.Sprintf(`
{kind: channel, name: mail, type: smtp, host: 127.0.0.1, port: %d, tls: none, from: shop@example.com}
---
{kind: channel, name: robot, type: dingtalk, url: "${secrets.ROBOT}"}
---
{kind: channel, name: chat, type: slack, url: "${secrets.CHAT}"}
---
{kind: notification, name: letter, title: hi, body: hi, channels: [mail]}
---
{kind: notification, name: post, body: "${payload}", channels: [robot, chat]}
`, listener.Addr().(*net.TCPAddr).Port))

	c.run("one of two receivers is refused", func(c client) {
		runs := ok[api.Accepted](c, "POST notifications/letter", `{"to": [{"email": "nobody@example.com"}, {"email": "ann@example.com"}]}`).Runs
		c.mentions(c.await(runs[0], "failed").Reason, "550")
		c.await(runs[1], "succeeded")
		room.mu.Lock()
		defer room.mu.Unlock()
		c.equal(slices.Sorted(slices.Values(room.asked)), []string{"ann@example.com", "nobody@example.com"})
	})
	c.run("a 200 with an error code is not sent, and long text is cut and mentions nobody", func(c client) {
		provider.script("/robot", `200 {"errcode": 310000, "errmsg": "sign not match"}`)
		provider.script("/chat", "200 ok")
		c.await(c.tell("post", `{"id": "u1"}`, `"<!channel> `+strings.Repeat("长", 7000)+`"`), "succeeded")
		robot, chat := provider.got("/robot"), provider.got("/chat")
		c.equal([]int{len(robot), len(chat)}, []int{1, 1})
		var post struct{ Text string }
		c.equal(json.Unmarshal([]byte(chat[0]), &post), nil)
		c.mentions(post.Text, "&lt;!channel&gt;")
		kept := strings.Count(robot[0], "长")
		c.equal([]bool{kept > 0, kept < 7000, utf8.ValidString(robot[0]), strings.Contains(robot[0], "\ufffd")}, []bool{true, true, true, false})
	})
}
