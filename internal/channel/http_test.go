package channel

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"baton.example/baton/internal/expr"
)

var textual = []string{"dingtalk", "dingtalk app", "wecom", "wecom app", "feishu", "slack", "twilio"}

func TestEachProviderSends(t *testing.T) {
	ids := map[string]any{"dingtalk app": "256271667526", "wecom app": "M1", "aliyun": "M1", "tencent": "M1", "twilio": "M1"}
	for name := range fakes {
		t.Run(name, func(t *testing.T) {
			f, changes, want := startFake(t, name, nil), object{}, "Title\nBody "+ackLink
			switch name {
			case "aliyun":
				changes["params"], want = object{"n": expr.Number("1.10"), "u": "a+b ${ack_url}"}, `{"n":"1.10","u":"a+b `+ackLink+`"}`
			case "tencent":
				changes["params"], want = []any{expr.Number("1.10"), "${ack_url}"}, `["1.10","`+ackLink+`"]`
			}
			output, failure := f.try(t.Context(), changes)
			if failure != nil {
				t.Fatal(failure)
			}
			fields, _ := output.(object)
			same(t, "id", fields["id"], ids[name])
			same(t, "text", <-f.texts, want)
		})
	}
}

func TestAnswersAreSorted(t *testing.T) {
	tencent := func(code string) string { return `{"Response":{"SendStatusSet":[{"Code":"` + code + `"}]}}` }
	for _, c := range []struct {
		fake               string
		status             int
		body, class, words string
	}{
		{"webhook", 204, "", "sent", ""},
		{"webhook", 302, "", "permanent", "redirects are not followed"},
		{"webhook", 410, "", "permanent", "wants no more"},
		{"webhook", 429, "", "throttled 10s", "429"},
		{"webhook", 500, "", "unknown", "500"},
		{"webhook", 503, "", "retry", "503"},
		{"dingtalk", 200, `{"errcode":310000,"errmsg":"sign not match"}`, "permanent", "DingTalk answered 310000 (sign not match); check the robot's"},
		{"dingtalk", 200, `{"errcode":410100}`, "throttled 10m", "410100"},
		{"dingtalk", 200, `{"errcode":-1}`, "retry", "-1"},
		{"dingtalk app", 200, `{"errcode":88,"sub_code":"60011"}`, "permanent", "60011"},
		{"wecom", 200, `{"errcode":93000}`, "permanent", "copy the robot's url"},
		{"wecom", 200, `{"errcode":45009}`, "throttled 1m", "45009"},
		{"wecom", 200, `{"errcode":-1}`, "retry", "-1"},
		{"wecom app", 200, `{"errcode":0,"invaliduser":"ann"}`, "permanent", "did not deliver"},
		{"wecom app", 200, `{"errcode":0,"unlicenseduser":"ann"}`, "permanent", "did not deliver"},
		{"feishu", 200, `{"code":19021,"StatusCode":0}`, "permanent", "check secret"},
		{"feishu", 200, `{"code":11232}`, "throttled 1m", "11232"},
		{"feishu", 400, `{"code":9499,"msg":"Too Many Request"}`, "throttled 1m", "9499"},
		{"feishu", 400, `{"code":9499,"msg":"Bad Request"}`, "permanent", "Bad Request"},
		{"slack", 404, "no_service", "permanent", "(no_service); the webhook is removed"},
		{"slack", 200, "channel_not_found", "permanent", "channel_not_found"},
		{"slack", 503, "", "retry", "503"},
		{"aliyun", 200, `{"Code":"isv.AMOUNT_NOT_ENOUGH"}`, "permanent", "top up"},
		{"aliyun", 200, `{"Code":"isv.BUSINESS_LIMIT_CONTROL"}`, "throttled 1m", "LIMIT_CONTROL"},
		{"aliyun", 400, `{"Code":"Throttling.User"}`, "throttled 10s", "Throttling.User"},
		{"aliyun", 200, `{"Code":"isp.SYSTEM_ERROR"}`, "retry", "SYSTEM_ERROR"},
		{"aliyun", 503, `{"Code":"ServiceUnavailable"}`, "unknown", "ServiceUnavailable"},
		{"tencent", 200, `{"Response":{"Error":{"Code":"AuthFailure.SignatureFailure"}}}`, "permanent", "check key_id"},
		{"tencent", 200, `{"Response":{"Error":{"Code":"RequestLimitExceeded"}}}`, "throttled 1s", "RequestLimit"},
		{"tencent", 200, tencent("LimitExceeded.PhoneNumberThirtySecondLimit"), "throttled 1m", "ThirtySecond"},
		{"tencent", 200, tencent("LimitExceeded.PhoneNumberCountLimit"), "permanent", "CountLimit"},
		{"tencent", 200, tencent("InternalError.Timeout"), "unknown", "Timeout"},
		{"tencent", 503, "", "unknown", "503"},
		{"twilio", 400, `{"code":21610,"message":"unsubscribed","status":400}`, "permanent", "opted out"},
		{"twilio", 429, `{"code":20429,"status":429}`, "throttled 10s", "20429"},
		{"twilio", 201, `{"sid":"M1","status":"failed","error_code":30001}`, "permanent", "30001"},
		{"twilio", 503, "", "unknown", "503"},
	} {
		t.Run(fmt.Sprint(c.fake, " ", c.status, " ", c.words), func(t *testing.T) {
			f := startFake(t, c.fake, reply(c.status, c.body))
			f.expect(nil, c.class, c.words)
			same(t, "requests", len(f.texts), 1)
		})
	}
}

func TestRetryAfterIsHeeded(t *testing.T) {
	startFake(t, "slack", func(w http.ResponseWriter, r received) {
		w.Header().Set("Retry-After", "3")
		reply(429, "rate_limited")(w, r)
	}).expect(nil, "throttled 3s", "rate_limited")
}

func TestOnlyTheProvidersSuccessIsSent(t *testing.T) {
	for name, f := range fakes {
		if name == "webhook" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			for _, body := range []string{"", "{}", "null", "<html>Sign in</html>", `{"Response":{"SendStatusSet":[]}}`, f.success[:len(f.success)-1]} {
				startFake(t, name, reply(200, body)).expect(nil, "unknown", "not as the provider does")
			}
			startFake(t, name, reply(500, f.success)).expect(nil, "unknown", "500")
		})
	}
}

func TestSilenceIsUnknownAndNoConnectionIsNot(t *testing.T) {
	for name := range fakes {
		t.Run(name, func(t *testing.T) {
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			f := startFake(t, name, func(_ http.ResponseWriter, r received) {
				giveUp()
				<-r.Context().Done()
			})
			_, failure := f.try(ctx, nil)
			same(t, "silence", []any{classOf(failure), errors.Is(failure, ctx.Err()), len(f.texts)}, []any{"unknown", true, 1})

			closed := serve(t, nil)
			closed.Close()
			f.define(f.typ, f.at(closed.URL))
			f.expect(nil, "retry", "cannot connect")
		})
	}
}

func TestATimeoutIsUnknown(t *testing.T) {
	f := startFake(t, "aliyun", func(_ http.ResponseWriter, r received) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, failure := f.try(ctx, nil)
	same(t, "result", []any{classOf(failure), errors.Is(failure, context.DeadlineExceeded), len(f.texts)}, []any{"unknown", true, 1})
}

func TestADroppedConnectionSendsNoSecondSMS(t *testing.T) {
	for _, name := range []string{"aliyun", "tencent", "twilio"} {
		var first sync.Once
		f := startFake(t, name, func(w http.ResponseWriter, r received) {
			answer := func(http.ResponseWriter, received) { panic(http.ErrAbortHandler) }
			first.Do(func() { answer = reply(200, fakes[name].success) })
			answer(w, r)
		})
		f.expect(nil, "sent", "") // leaves a kept-alive connection
		f.expect(nil, "unknown", "no complete answer")
		same(t, name, len(f.texts), 2)
	}
}

func TestAnEchoGivesNothingAway(t *testing.T) {
	for name := range fakes {
		t.Run(name, func(t *testing.T) {
			for _, escape := range []func(string) string{strings.Clone, url.QueryEscape} {
				for _, part := range []func(received) string{
					func(r received) string { return r.RequestURI },
					func(r received) string { return r.URL.Query().Get("access_token") },
					func(received) string { return theSecret + " " + ackLink },
					func(received) string { return ackLink[len("https://"):] },
				} {
					f := startFake(t, name, func(w http.ResponseWriter, r received) {
						said := "echo " + escape(part(r))
						format := `{"errcode":1,"errmsg":%q,"code":1,"msg":%[1]q,"message":%[1]q,"Response":{"Error":{"Code":"X","Message":%[1]q}}}`
						if name == "aliyun" {
							format = `{"Code":"X","Message":%q}`
						}
						reply(400, fmt.Sprintf(format, said))(w, r)
					})
					words := "(echo"
					if name == "webhook" || name == "slack" {
						words = "400"
					}
					f.expect(nil, "permanent", words)
				}
			}
		})
	}
}

func TestLongTextIsCutAndKeepsItsLink(t *testing.T) {
	for _, name := range textual {
		t.Run(name, func(t *testing.T) {
			f := startFake(t, name, nil)
			for _, body := range []string{strings.Repeat("订", 7000), strings.Repeat(`"<&😀`+"\n", 9000)} {
				f.expect(object{"body": body + " ${ack_url}"}, "sent", "")
				got, end := <-f.texts, "…\n"+ackLink
				if name == "slack" && body[0] != '"' {
					end = body + " " + ackLink
				}
				if !strings.HasPrefix(got, "Title\n") || !strings.HasSuffix(got, end) || strings.ContainsRune(got, utf8.RuneError) || len(got) < 1500 {
					t.Errorf("%d bytes, which end in %q", len(got), got[max(0, len(got)-80):])
				}
			}
		})
	}
}

func TestTextMentionsNobody(t *testing.T) {
	const body = `<at user_id="all">x</at> <!channel> <@ann> & [a](b)`
	for name, want := range map[string]string{
		"feishu":    `＜at user_id="all">x＜/at> ＜!channel> ＜@ann> & [a] (b)`,
		"wecom":     `＜at user_id="all">x＜/at> ＜!channel> ＜@ann> & [a](b)`,
		"wecom app": `＜at user_id="all">x＜/at> ＜!channel> ＜@ann> & [a](b)`,
		"slack":     `&lt;at user_id="all"&gt;x&lt;/at&gt; &lt;!channel&gt; &lt;@ann&gt; &amp; [a](b)`,
		"dingtalk":  body,
	} {
		f := startFake(t, name, nil)
		f.expect(object{"title": body, "body": body}, "sent", "")
		same(t, name, <-f.texts, want+"\n"+want)
	}
}

func TestBadMessagesAreRefusedUnsent(t *testing.T) {
	for _, c := range []struct {
		fake    string
		changes object
		words   string
	}{
		{"wecom app", object{"to": object{"wecom": "@all"}}, "one user id"},
		{"wecom app", object{"to": object{"wecom": "ann|bob"}}, "one user id"},
		{"dingtalk app", object{"to": object{"dingtalk": "ann,bob"}}, "one user id"},
		{"twilio", object{"to": nil}, `the field "phone"`},
		{"aliyun", object{"template": nil}, `needs "template"`},
		{"aliyun", object{"params": []any{"1"}}, "must be an object"},
		{"aliyun", object{"params": object{"a": nil}}, "params.a is null"},
		{"tencent", object{"params": object{"a": "1"}}, "must be a list"},
		{"slack", object{"channel": "gone"}, "there is no channel gone"},
		{"slack", object{"channel": "inbox"}, "no provider"},
	} {
		f := startFake(t, c.fake, nil)
		f.expect(c.changes, "permanent", c.words)
		same(t, "requests", len(f.texts), 0)
	}
}

func TestTokens(t *testing.T) {
	for name, stale := range map[string]string{"dingtalk app": `{"errcode":88,"sub_code":"40014"}`, "wecom app": `{"errcode":42001}`} {
		t.Run(name, func(t *testing.T) {
			f := startFake(t, name, func(w http.ResponseWriter, r received) {
				if r.URL.Query().Get("access_token") == "access0token0" {
					reply(200, stale)(w, r)
				} else {
					reply(200, fakes[name].success)(w, r)
				}
			})
			f.expect(nil, "sent", "")
			saved := *f.catalog
			f.catalog = &saved // another definition was saved
			var sends sync.WaitGroup
			for range 8 {
				sends.Go(func() { f.expect(nil, "sent", "") })
			}
			sends.Wait()
			same(t, "tokens and messages", []int{len(f.tokens), len(f.texts)}, []int{2, 10})

			f = startFake(t, name, reply(200, stale))
			f.expect(nil, "permanent", "answered 4")
			same(t, "refreshed once", []int{len(f.tokens), len(f.texts)}, []int{2, 2})

			f.define(f.typ, f.at(serve(t, reply(500, "")).URL))
			f.expect(nil, "retry", "cannot get an access token")
			f.define(f.typ, f.at(serve(t, reply(400, `{"errcode":40001,"code":"invalidClientIdOrSecret"}`)).URL))
			f.expect(nil, "permanent", "_secret")
		})
	}
}
