package channel

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
)

func init() {
	register(&Provider{
		Type: "webhook",
		Settings: []Field{
			{Name: "url", Doc: "Where to post.", Required: true},
			{Name: "secret", Doc: "The Standard Webhooks signing secret: whsec_ and then base64.", Secret: true},
		},
		Traits:      always(Traits{Deduplicates: true}),
		Destination: "url",
		open:        openWebhook,
	})
}

func openWebhook(s settings) (sendFunc, error) {
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(s["secret"], "whsec_"), "="))
	if err != nil || s["secret"] != "" && len(key) == 0 {
		return nil, errors.New("secret must be whsec_ and then base64; make one with: echo whsec_$(openssl rand -base64 32)")
	}
	return func(ctx context.Context, m *message) (string, error) {
		body := expr.Encode(object{"notification": m.with["notification"], "run": m.run, "to": m.with["to"], "title": m.title, "body": m.body})
		now := strconv.FormatInt(time.Now().Unix(), 10)
		header := http.Header{"Content-Type": {"application/json"}, "Webhook-Id": {m.key}, "Webhook-Timestamp": {now}}
		if len(key) > 0 {
			header["Webhook-Signature"] = []string{signWebhook(key, m.key, now, body)}
		}
		a, err := m.request(ctx, http.MethodPost, s["url"], header, body)
		if err != nil || a.ok() {
			return "", err
		}
		failure := a.unexpected()
		if fix := webhookFixes[a.response.StatusCode]; fix != "" {
			failure.Err = fmt.Errorf("%w; %s", failure.Err, fix)
		}
		return "", failure
	}, nil
}

var webhookFixes = map[int]string{
	http.StatusUnauthorized: "check that both ends have the same secret",
	http.StatusForbidden:    "check that both ends have the same secret",
	http.StatusNotFound:     "check the channel's url",
	http.StatusGone:         "the endpoint wants no more messages, so change or remove the channel",
}

func signWebhook(key []byte, id, timestamp string, body []byte) string {
	return "v1," + base64.StdEncoding.EncodeToString(mac(key, id+"."+timestamp+"."+string(body)))
}
