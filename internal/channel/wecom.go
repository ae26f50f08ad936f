package channel

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
)

const weComOrigin = "https://qyapi.weixin.qq.com"

func init() {
	register(&Provider{
		Type: "wecom",
		Settings: []Field{
			{Name: "url", Doc: "A group robot's webhook. For an app, it replaces WeCom's address.", Secret: true},
			{Name: "corp_id", Doc: "The id of the company whose app sends messages."},
			{Name: "corp_secret", Doc: "The app's secret.", Secret: true},
			{Name: "agent_id", Doc: "The app's agent id."},
		},
		Check: func(given map[string]bool) error { return robotOrApp(given, "corp_id", "corp_secret", "agent_id") },
		Traits: func(given map[string]bool) Traits {
			if given["corp_id"] {
				// Beyond 1000 an hour to one member, WeCom drops messages and reports success.
				return Traits{Address: "wecom", Pace: 4 * time.Second}
			}
			return Traits{Group: true, Pace: 3500 * time.Millisecond} // 20 a minute
		},
		Destination: "url",
		Origins:     []string{weComOrigin},
		open:        openWeCom,
		vet:         vetWeCom,
	})
}

const weComVisible = "check the receiver's wecom id, and that the app is visible and licensed to that member"

var weComCodes = map[json.Number]verdict{
	"-1":    {retry: true},
	"45009": {wait: time.Minute, fix: "the rate limit is reached"},
	"45033": {wait: 5 * time.Second, fix: "too many calls are in flight"},
	"93000": {fix: "copy the robot's url again, and check that it is still in the group"},
	"40001": {fix: "check corp_secret"},
	"40013": {fix: "check corp_id"},
	"60020": {fix: "add this server's address to the app's trusted IPs"},
	"81013": {fix: weComVisible},
}

type weComReply struct {
	Code       json.Number `json:"errcode"`
	Message    string      `json:"errmsg"`
	ID         string      `json:"msgid"`
	Invalid    string      `json:"invaliduser"`
	Unlicensed string      `json:"unlicenseduser"`
	Token      string      `json:"access_token"`
	Seconds    int64       `json:"expires_in"`
}

func (r weComReply) failure(a *answer) error {
	return a.judge("WeCom", "0", string(r.Code), r.Message, weComCodes[r.Code])
}

func readWeCom(a *answer) (id string, stale bool, err error) {
	reply := a.decode[weComReply]()
	if err = reply.failure(a); err == nil && reply.Invalid+reply.Unlicensed != "" {
		err = errors.New("WeCom did not deliver to the receiver; " + weComVisible)
	}
	return reply.ID, reply.Code == "40014" || reply.Code == "42001", err
}

func weComText(m *message) object {
	return object{"content": fit(noTags(m.text()), m.link, maxBytes(2048))}
}

func openWeCom(s settings) (sendFunc, error) {
	if s["corp_id"] != "" {
		return openWeComApp(s)
	}
	return func(ctx context.Context, m *message) (string, error) {
		a, err := m.postJSON(ctx, s["url"], expr.Encode(object{"msgtype": "text", "text": weComText(m)}))
		if err == nil {
			_, _, err = readWeCom(a)
		}
		return "", err
	}, nil
}

func vetWeCom(m *message) error {
	if strings.Contains(m.address, "|") || strings.EqualFold(strings.TrimSpace(m.address), "@all") {
		return errors.New("the receiver's wecom field must be one user id: not @all, and with no |")
	}
	return nil
}

func openWeComApp(s settings) (sendFunc, error) {
	app, err := newApp(s, s.base(weComOrigin)+"/cgi-bin/message/send", s.weComToken)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, m *message) (string, error) {
		return app.send(ctx, m, expr.Encode(object{"touser": m.address, "agentid": app.agent, "msgtype": "text", "text": weComText(m)}), readWeCom)
	}, nil
}

func (s settings) weComToken(ctx context.Context, m *message) (string, time.Duration, error) {
	address := withQuery(s.base(weComOrigin)+"/cgi-bin/gettoken", url.Values{"corpid": {s["corp_id"]}, "corpsecret": {s["corp_secret"]}})
	a, err := m.request(ctx, http.MethodGet, address, http.Header{}, nil)
	if err != nil {
		return "", 0, err
	}
	reply := a.decode[weComReply]()
	if err = reply.failure(a); err == nil && reply.Token == "" {
		err = errors.New("WeCom's answer has none; check the channel's url")
	}
	return reply.Token, time.Duration(reply.Seconds) * time.Second, err
}
