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

func readWeCom(a *answer, err error) (reply weComReply, _ error) {
	switch {
	case err != nil:
		return reply, err
	case !a.decode(&reply) || reply.Code == "" || reply.Code == "0" && !a.ok():
		return reply, a.unexpected()
	case reply.Code != "0":
		return reply, a.refusal("WeCom", string(reply.Code), reply.Message, weComCodes[reply.Code])
	case reply.Invalid != "" || reply.Unlicensed != "":
		return reply, errors.New("WeCom did not deliver to the receiver; " + weComVisible)
	}
	return reply, nil
}

func weComText(m *message) object {
	return object{"content": fit(noTags(m.text()), m.link, maxBytes(2048))}
}

func openWeCom(s settings) (sendFunc, error) {
	if s["corp_id"] != "" {
		return openWeComApp(s)
	}
	return func(ctx context.Context, m *message) (string, error) {
		_, err := readWeCom(m.postJSON(ctx, s["url"], expr.Encode(object{"msgtype": "text", "text": weComText(m)})))
		return "", err
	}, nil
}

func openWeComApp(s settings) (sendFunc, error) {
	agent, err := agentID(s)
	if err != nil {
		return nil, err
	}
	tokens := newTokens(s.weComToken)
	return func(ctx context.Context, m *message) (id string, err error) {
		if strings.Contains(m.address, "|") || strings.EqualFold(strings.TrimSpace(m.address), "@all") {
			return "", errors.New("the receiver's wecom field must be one user id: not @all, and with no |")
		}
		body := expr.Encode(object{"touser": m.address, "agentid": agent, "msgtype": "text", "text": weComText(m)})
		err = tokens.use(ctx, m, func(token string) (bool, error) {
			address := withQuery(s.base(weComOrigin)+"/cgi-bin/message/send", url.Values{"access_token": {token}})
			reply, err := readWeCom(m.postJSON(ctx, address, body))
			id = reply.ID
			return reply.Code == "40014" || reply.Code == "42001", err
		})
		return id, err
	}, nil
}

func (s settings) weComToken(ctx context.Context, m *message) (string, time.Duration, error) {
	address := withQuery(s.base(weComOrigin)+"/cgi-bin/gettoken", url.Values{"corpid": {s["corp_id"]}, "corpsecret": {s["corp_secret"]}})
	reply, err := readWeCom(m.request(ctx, http.MethodGet, address, http.Header{}, nil))
	if err == nil && reply.Token == "" {
		err = errors.New("WeCom's answer has none; check the channel's url")
	}
	return reply.Token, time.Duration(reply.Seconds) * time.Second, err
}
