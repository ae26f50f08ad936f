package channel

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"pgregory.net/rapid"
)

// The vectors of Standard Webhooks, Aliyun and Tencent are their own. DingTalk and Feishu publish none.
func TestSigners(t *testing.T) {
	same(t, "webhook", signWebhook(must(base64.StdEncoding.DecodeString(signingKey[6:])), "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`)),
		"v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
	same(t, "DingTalk", signDingTalk("demo", "1599360473000"), "eblRZvilBzXa6Ce18IeBM4pMy1rYNWKicaCg6VMwQe0=")
	same(t, "Feishu", signFeishu("demo", "1599360473"), "l1N0gAcBjdwBvGm1xMjOF0XSyaLRpR7tuO5dHfhAYc8=")

	_, got, _ := strings.Cut(signAliyun("id", "YourAccessKeySecret", "/", "ImageId=win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd&RegionId=cn-shanghai", map[string]string{
		"host": "ecs.cn-shanghai.aliyuncs.com", "x-acs-action": "RunInstances", "x-acs-version": "2014-05-26", "x-acs-content-sha256": sha(""),
		"x-acs-date": "2023-10-26T10:22:32Z", "x-acs-signature-nonce": "3156853299f313e23d1673dc12e1703d",
	}), "Signature=")
	same(t, "Aliyun", got, "06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0")

	nextDay := time.Unix(1551113065, 0).In(time.FixedZone("Beijing", 8*3600))
	_, got, _ = strings.Cut(signTencent("id", "Gu5t9xGARNpq86cd98joQYCN3EXAMPLE", "cvm", &url.URL{Host: "cvm.tencentcloudapi.com", Path: "/"}, nextDay,
		"35e9c5b0e3ae67532d3c9f17ead6c90222632e5b1ff7f6e89887f1398934f064"), "Signature=")
	same(t, "Tencent", got, "72e494ea809ad7a8c8f7a4507b9bddcbaa8e581f516e8da2f66e2c5a96525168")
}

func TestFitKeepsAllItCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "after")
		text, end, limit := before+ackLink+after, "…\n"+ackLink, rapid.IntRange(0, 150).Draw(t, "limit")
		got := fit(text, ackLink, maxBytes(limit))
		kept, cut := strings.CutSuffix(got, end)
		if len(text) <= limit && got != text || len(text) > limit && (!cut || !strings.HasPrefix(before+after, kept)) ||
			!utf8.ValidString(got) || len(got) > max(limit, len(end)) || got != text && len(got) <= limit-utf8.UTFMax {
			t.Fatalf("got %q", got)
		}
	})
}

func TestSettingsAreOpenedOnlyWhenTheyChange(t *testing.T) {
	opens, open := 0, Lookup("webhook").open
	Lookup("webhook").open = func(s settings) (sendFunc, error) { opens++; return open(s) }
	defer func() { Lookup("webhook").open = open }()

	requests := make(chan received, 1)
	server := serve(t, func(_ http.ResponseWriter, r received) { requests <- r })
	r := newRig(t, "webhook", settings{"url": server.URL, "secret": "${secrets.ROTATED}"})
	r.expect(nil, "permanent", "BATON_SECRET_ROTATED")
	r.secretFile("ROTATED", "")
	peers := map[string]bool{}
	for _, key := range []string{signingKey, signingKey, "whsec_bmV3LWtleS0x", "whsec_bmV3LWtleS0x"} {
		must(0, os.WriteFile(os.Getenv("BATON_SECRET_ROTATED_FILE"), []byte(key), 0o600))
		r.expect(nil, "sent", "")
		got := <-requests
		peers[got.RemoteAddr] = true
		same(t, "signature", must(standardwebhooks.NewWebhook(key)).Verify(got.body, got.Header), nil)
	}
	same(t, "opens and connections", []int{opens, len(peers)}, []int{2, 1})

	r.define("webhook", settings{"url": server.URL + "/new"})
	r.expect(nil, "sent", "")
	got := <-requests
	same(t, "unsigned", []string{got.URL.Path, got.Header.Get("Webhook-Signature")}, []string{"/new", ""})
}

func TestBadSettingsAreExplained(t *testing.T) {
	const local = "http://127.0.0.1:0"
	for _, c := range []struct {
		typ   string
		given settings
		words string
	}{
		{"webhook", settings{"url": local, "secret": "${secrets.S}"}, "whsec_"},
		{"webhook", settings{"url": "127.0.0.1/" + urlToken}, "begins with http"},
		{"slack", settings{"url": " "}, "url is empty"},
		{"dingtalk", settings{}, "give url for a group robot"},
		{"dingtalk", settings{"url": local, "app_key": "k"}, "app_secret is missing"},
		{"wecom", settings{"url": local, "corp_id": "c", "corp_secret": "s", "agent_id": "x"}, "whole number"},
		{"twilio", settings{"url": local, "account_sid": "a", "auth_token": "t"}, "give from"},
		{"smtp", settings{"host": "127.0.0.1:0", "from": "a@example.com"}, "host must be"},
		{"smtp", settings{"host": "127.0.0.1", "port": "0", "from": "a@example.com"}, "port must be"},
		{"smtp", settings{"host": "127.0.0.1", "port": "0", "tls": "maybe", "from": "a@example.com"}, "tls must be"},
	} {
		newRig(t, c.typ, c.given).expect(nil, "permanent", c.words)
	}
}

func TestNoLinkIsMadeUnlessUsed(t *testing.T) {
	f := startFake(t, "slack", nil)
	f.config.AckURL = func(string) (string, error) { return "", context.Canceled }
	f.expect(object{"body": "plain"}, "sent", "")
	f.expect(object{"body": "plain", "to": object{"name": "${ack_url}"}}, "sent", "")
	f.expect(nil, "permanent", "cannot make ack_url")
}

func TestDocsListEveryField(t *testing.T) {
	docs := string(must(os.ReadFile("../../docs/channels.md")))
	for _, p := range Providers() {
		_, section, found := strings.Cut(docs, "\n### `"+p.Type+"`\n")
		section, _, _ = strings.Cut(section, "\n##")
		same(t, "a section on "+p.Type, found, true)
		for _, fields := range [][]Field{p.Settings, p.Overrides} {
			for _, field := range fields {
				same(t, p.Type+" documents "+field.Name, strings.Contains(section, "`"+field.Name+"`"), true)
			}
		}
	}
}
