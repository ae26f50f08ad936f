package channel

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
)

const (
	dingTalkOrigin      = "https://oapi.dingtalk.com"
	dingTalkTokenOrigin = "https://api.dingtalk.com"
)

func init() {
	register(&Provider{
		Type: "dingtalk",
		Settings: []Field{
			{Name: "url", Doc: "A group robot's webhook. For an app, it replaces DingTalk's address.", Secret: true},
			{Name: "secret", Doc: "The robot's signing secret.", Secret: true},
			{Name: "app_key", Doc: "The key of the app that sends work notices."},
			{Name: "app_secret", Doc: "The app's secret.", Secret: true},
			{Name: "agent_id", Doc: "The app's agent id."},
		},
		Check: func(given map[string]bool) error {
			if given["secret"] && given["app_key"] {
				return errors.New("secret is for a group robot; an app has app_secret")
			}
			return robotOrApp(given, "app_key", "app_secret", "agent_id")
		},
		Traits: func(given map[string]bool) Traits {
			if given["app_key"] {
				return Traits{Address: "dingtalk", Pace: 100 * time.Millisecond}
			}
			// More than 20 a minute blocks a robot for ten minutes.
			return Traits{Group: true, Deduplicates: true, Pace: 3500 * time.Millisecond}
		},
		Destination: "url",
		Origins:     []string{dingTalkOrigin, dingTalkTokenOrigin},
		open:        openDingTalk,
		vet:         vetDingTalk,
	})
}

var dingTalkCodes = map[string]verdict{
	"-1":     {retry: true},
	"410100": {wait: 10 * time.Minute, fix: "a robot that posts over 20 a minute is blocked for ten minutes"},
	"130101": {wait: 10 * time.Minute, fix: "a robot that posts over 20 a minute is blocked for ten minutes"},
	"310000": {fix: "check the robot's security settings: its signing secret, keywords and IP list, and this server's clock"},
	"300005": {fix: "copy the robot's url again"},
	"400101": {fix: "copy the robot's url again"},
	"400102": {fix: "turn the robot on in the group's settings"},
	"400106": {fix: "add the robot to the group again"},
	"400013": {fix: "the group no longer exists"},
}

func readDingTalk(a *answer) (task string, stale bool, err error) {
	reply := a.decode[struct {
		Code    json.Number `json:"errcode"`
		Message string      `json:"errmsg"`
		SubCode json.Number `json:"sub_code"`
		Task    json.Number `json:"task_id"`
	}]()
	code := string(reply.Code)
	if code != "0" {
		code = cmp.Or(string(reply.SubCode), code)
	}
	return string(reply.Task), code == "40014", a.judge("DingTalk", "0", code, reply.Message, dingTalkCodes[code])
}

func openDingTalk(s settings) (sendFunc, error) {
	if s["app_key"] != "" {
		return openDingTalkApp(s)
	}
	return func(ctx context.Context, m *message) (string, error) {
		// With no "at" field, nothing in the text is a mention.
		id := m.digest()
		encode := func(text string) []byte {
			return expr.Encode(object{"msgtype": "text", "text": object{"content": text}, "msgUuid": id})
		}
		body := encode(fit(m.text(), m.link, func(text string) bool { return len(encode(text)) <= 20_000 }))
		address := s["url"]
		if s["secret"] != "" {
			now := strconv.FormatInt(time.Now().UnixMilli(), 10)
			address = withQuery(address, url.Values{"timestamp": {now}, "sign": {signDingTalk(s["secret"], now)}})
		}
		a, err := m.postJSON(ctx, address, body)
		if err == nil {
			_, _, err = readDingTalk(a)
		}
		return "", err
	}, nil
}

func signDingTalk(secret, milliseconds string) string {
	return base64.StdEncoding.EncodeToString(mac([]byte(secret), milliseconds+"\n"+secret))
}

func vetDingTalk(m *message) error {
	if strings.Contains(m.address, ",") {
		return errors.New("the receiver's dingtalk field must be one user id, with no comma")
	}
	return nil
}

func openDingTalkApp(s settings) (sendFunc, error) {
	app, err := newApp(s, s.base(dingTalkOrigin)+"/topapi/message/corpconversation/asyncsend_v2", s.dingTalkToken)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, m *message) (string, error) {
		// DingTalk silently drops a text that the user has had that day, so each message gets a mark of its own.
		mark := "\n#" + m.digest()[:8]
		msg := func(text string) object { return object{"msgtype": "text", "text": object{"content": text + mark}} }
		content := fit(m.text(), m.link, func(text string) bool { return len(expr.Encode(msg(text))) <= 2048 })
		return app.send(ctx, m, expr.Encode(object{"agent_id": app.agent, "userid_list": m.address, "msg": msg(content)}), readDingTalk)
	}, nil
}

func (s settings) dingTalkToken(ctx context.Context, m *message) (string, time.Duration, error) {
	a, err := m.postJSON(ctx, s.base(dingTalkTokenOrigin)+"/v1.0/oauth2/accessToken", expr.Encode(object{"appKey": s["app_key"], "appSecret": s["app_secret"]}))
	if err != nil {
		return "", 0, err
	}
	reply := a.decode[struct {
		AccessToken, Code, Message string
		ExpireIn                   int64
	}]()
	switch {
	case a.ok() && reply.AccessToken != "":
		return reply.AccessToken, time.Duration(cmp.Or(reply.ExpireIn, 7200)) * time.Second, nil
	case reply.Code != "":
		return "", 0, a.refusal("DingTalk", reply.Code, reply.Message, verdict{fix: "check app_key and app_secret"})
	}
	return "", 0, a.unexpected()
}
