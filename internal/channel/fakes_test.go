package channel

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// fake is a provider's end of its protocol, written without the package's own helpers.
type fake struct {
	typ, path string
	settings  settings
	// verify checks a request's signature and shape, and returns its text.
	verify  func(r received) any
	success string
}

const robotPath = "/robot/send?access_token=" + urlToken

var fakes = map[string]fake{
	"webhook": {"webhook", robotPath, settings{"secret": "${secrets.KEY}"}, func(r received) any {
		same(r.t, "signature", must(standardwebhooks.NewWebhook(signingKey)).Verify(r.body, r.Header), nil)
		same(r.t, "fields", []any{r.Header.Get("Webhook-Id"), r.json("notification"), r.json("run"), r.json("to", "email")}, []any{"r1-c1", "LATE", "r1", "ann@example.com"})
		return fmt.Sprint(r.json("title"), "\n", r.json("body"))
	}, ""},

	"dingtalk": {"dingtalk", robotPath, settings{"secret": "${secrets.S}"}, func(r received) any {
		query := r.URL.Query()
		r.recent(query.Get("timestamp"), time.Millisecond)
		same(r.t, "sign", query.Get("sign"), base64.StdEncoding.EncodeToString(hmacOf(theSecret, query.Get("timestamp")+"\n"+theSecret)))
		same(r.t, "fields", []any{query.Get("access_token"), r.json("msgtype"), r.json("at"), r.json("msgUuid")}, []any{urlToken, "text", nil, sha("r1-c1")[:32]})
		same(r.t, "within the limit", len(r.body) <= 20000, true)
		return r.json("text", "content")
	}, `{"errcode":0,"errmsg":"ok"}`},

	"dingtalk app": {"dingtalk", "", settings{"app_key": "app", "app_secret": "${secrets.S}", "agent_id": "7"}, func(r received) any {
		same(r.t, "request", []any{r.URL.Path, r.json("agent_id"), r.json("userid_list"), r.json("msg", "msgtype")},
			[]any{"/topapi/message/corpconversation/asyncsend_v2", 7.0, "ann", "text"})
		same(r.t, "token", strings.HasPrefix(r.URL.Query().Get("access_token"), "access0token"), true)
		var body struct{ Msg json.RawMessage }
		same(r.t, "within the limit", json.Unmarshal(r.body, &body) == nil && len(body.Msg) <= 2048, true)
		text, marked := strings.CutSuffix(r.json("msg", "text", "content").(string), "\n#"+sha("r1-c1")[:8])
		same(r.t, "marked", marked, true)
		return text
	}, `{"errcode":0,"task_id":256271667526}`},

	"wecom": {"wecom", robotPath, settings{}, func(r received) any {
		same(r.t, "fields", []any{r.RequestURI, r.json("msgtype"), r.json("text", "mentioned_list")}, []any{robotPath, "text", nil})
		same(r.t, "within the limit", len(r.json("text", "content").(string)) <= 2048, true)
		return r.json("text", "content")
	}, `{"errcode":0,"errmsg":"ok"}`},

	"wecom app": {"wecom", "", settings{"corp_id": "corp", "corp_secret": "${secrets.S}", "agent_id": "7"}, func(r received) any {
		same(r.t, "request", []any{r.URL.Path, r.json("agentid"), r.json("touser"), r.json("msgtype")}, []any{"/cgi-bin/message/send", 7.0, "ann", "text"})
		same(r.t, "token", strings.HasPrefix(r.URL.Query().Get("access_token"), "access0token"), true)
		same(r.t, "within the limit", len(r.json("text", "content").(string)) <= 2048, true)
		return r.json("text", "content")
	}, `{"errcode":0,"errmsg":"ok","invaliduser":"","msgid":"M1"}`},

	"feishu": {"feishu", "/hook/" + urlToken, settings{"secret": "${secrets.S}"}, func(r received) any {
		timestamp := r.json("timestamp").(string)
		r.recent(timestamp, time.Second)
		same(r.t, "sign", r.json("sign"), base64.StdEncoding.EncodeToString(hmacOf(timestamp+"\n"+theSecret, "")))
		same(r.t, "type", r.json("msg_type"), "text")
		same(r.t, "within the limit", len(r.body) <= 20000, true)
		return r.json("content", "text")
	}, `{"StatusCode":0,"code":0,"msg":"success"}`},

	"slack": {"slack", "/services/" + urlToken, settings{}, func(r received) any {
		same(r.t, "mrkdwn", r.json("mrkdwn"), false)
		same(r.t, "within the limit", len([]rune(r.json("text").(string))) <= 40000, true)
		return r.json("text")
	}, "ok"},

	"aliyun": {"aliyun-sms", "", settings{"key_id": "ID", "key_secret": "${secrets.S}", "sign_name": "示例 商城*~"}, func(r received) any {
		const names = "host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version"
		query := r.URL.Query()
		canonical := strings.ReplaceAll(query.Encode(), "+", "%20")
		same(r.t, "signature", r.Header.Get("Authorization"), fmt.Sprintf("ACS3-HMAC-SHA256 Credential=ID,SignedHeaders=%s,Signature=%x",
			names, hmacOf(theSecret, "ACS3-HMAC-SHA256\n"+r.canonical(canonical, names))))
		r.recent(fmt.Sprint(must(time.Parse("2006-01-02T15:04:05Z", r.Header.Get("X-Acs-Date"))).Unix()), time.Second)
		same(r.t, "fields", []string{r.Header.Get("X-Acs-Action"), r.Header.Get("X-Acs-Version"), query.Get("PhoneNumbers"), query.Get("SignName"), query.Get("TemplateCode")},
			[]string{"SendSms", "2017-05-25", "8613800001111", "示例 商城*~", "T1"})
		return query.Get("TemplateParam")
	}, `{"Code":"OK","Message":"OK","BizId":"M1"}`},

	"tencent": {"tencent-sms", "", settings{"key_id": "ID", "key_secret": "${secrets.S}", "app_id": "14", "sign_name": "商城"}, func(r received) any {
		timestamp := r.Header.Get("X-TC-Timestamp")
		date := r.recent(timestamp, time.Second).UTC().Format("2006-01-02")
		key := hmacOf(string(hmacOf(string(hmacOf("TC3"+theSecret, date)), "sms")), "tc3_request")
		same(r.t, "signature", r.Header.Get("Authorization"), fmt.Sprintf("TC3-HMAC-SHA256 Credential=ID/%s/sms/tc3_request, SignedHeaders=content-type;host, Signature=%x",
			date, hmacOf(string(key), "TC3-HMAC-SHA256\n"+timestamp+"\n"+date+"/sms/tc3_request\n"+r.canonical("", "content-type;host"))))
		same(r.t, "fields", []any{r.Header.Get("X-TC-Action"), r.Header.Get("X-TC-Version"), r.Header.Get("X-TC-Region"), r.json("PhoneNumberSet"), r.json("SmsSdkAppId"), r.json("SignName"), r.json("TemplateId")},
			[]any{"SendSms", "2021-01-11", "ap-guangzhou", []any{"+8613800001111"}, "14", "商城", "T1"})
		return string(must(json.Marshal(r.json("TemplateParamSet"))))
	}, `{"Response":{"SendStatusSet":[{"Code":"Ok","SerialNo":"M1"}]}}`},

	"twilio": {"twilio", "", settings{"account_sid": "AC1", "auth_token": "${secrets.S}", "from": "+15005550006"}, func(r received) any {
		user, password, _ := r.BasicAuth()
		form := must(url.ParseQuery(string(r.body)))
		same(r.t, "request", []string{r.URL.Path, r.Header.Get("Content-Type"), user, password, form.Get("To"), form.Get("From")},
			[]string{"/2010-04-01/Accounts/AC1/Messages.json", "application/x-www-form-urlencoded", "AC1", theSecret, "+8613800001111", "+15005550006"})
		same(r.t, "within the limit", len([]rune(form.Get("Body"))) <= 1600, true)
		return form.Get("Body")
	}, `{"sid":"M1","status":"queued","error_code":null,"error_message":null}`},
}

func hmacOf(key, data string) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(data))
	return h.Sum(nil)
}

func sha(data string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

func (r received) canonical(query, names string) string {
	r.Header.Set("Host", r.Host)
	request := r.Method + "\n" + r.URL.Path + "\n" + query + "\n"
	for name := range strings.SplitSeq(names, ";") {
		request += name + ":" + r.Header.Get(name) + "\n"
	}
	return sha(request + "\n" + names + "\n" + sha(string(r.body)))
}

func (r received) recent(timestamp string, unit time.Duration) time.Time {
	at := time.Unix(0, must(strconv.ParseInt(timestamp, 10, 64))*int64(unit))
	same(r.t, "a recent timestamp", time.Since(at).Abs() < time.Minute, true)
	return at
}

// faked is a rig whose channel leads to a fake.
type faked struct {
	*rig
	fake
	// texts has the text of each message, and tokens each token given out.
	texts, tokens chan string
}

// startFake serves a fake. answer replies to a verified message, and if nil reports success.
func startFake(t *testing.T, name string, answer func(http.ResponseWriter, received)) *faked {
	f := &faked{fake: fakes[name], texts: make(chan string, 100), tokens: make(chan string, 100)}
	server := serve(t, func(w http.ResponseWriter, r received) {
		token := fmt.Sprint("access0token", len(f.tokens))
		switch r.Method + " " + r.URL.Path {
		case "POST /v1.0/oauth2/accessToken":
			same(t, "credentials", r.json(), object{"appKey": "app", "appSecret": theSecret})
			f.tokens <- token
			fmt.Fprintf(w, `{"accessToken":%q,"expireIn":7200}`, token)
		case "GET /cgi-bin/gettoken":
			same(t, "credentials", r.URL.RawQuery, "corpid=corp&corpsecret="+theSecret)
			f.tokens <- token
			fmt.Fprintf(w, `{"errcode":0,"access_token":%q,"expires_in":7200}`, token)
		default:
			same(t, "method", r.Method, http.MethodPost)
			if f.texts <- f.verify(r).(string); answer != nil {
				answer(w, r)
			} else {
				_, _ = io.WriteString(w, f.success)
			}
		}
	})
	f.rig = newRig(t, f.typ, f.at(server.URL))
	return f
}

func (f fake) at(origin string) settings {
	given := maps.Clone(f.settings)
	given["url"] = origin + f.path
	return given
}

func reply(status int, body string) func(http.ResponseWriter, received) {
	return func(w http.ResponseWriter, _ received) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}
