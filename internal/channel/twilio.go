package channel

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"
)

const twilioOrigin = "https://api.twilio.com"

func init() {
	register(&Provider{
		Type: "twilio",
		Settings: []Field{
			{Name: "account_sid", Doc: "The account's SID.", Required: true},
			{Name: "auth_token", Doc: "The account's auth token.", Required: true, Secret: true},
			{Name: "from", Doc: "The number or sender id to send from."},
			{Name: "messaging_service_sid", Doc: "The messaging service that picks a sender."},
			urlField,
		},
		Check: func(given map[string]bool) error {
			if !given["from"] && !given["messaging_service_sid"] {
				return errors.New("give from or messaging_service_sid")
			}
			return nil
		},
		Traits:      always(Traits{Address: "phone", Pace: 100 * time.Millisecond}),
		Destination: "url",
		Origins:     []string{twilioOrigin},
		open:        openTwilio,
	})
}

var twilioCodes = map[json.Number]verdict{
	"20429": {wait: 5 * time.Second},
	"20003": {fix: "check account_sid and auth_token"},
	"21211": {fix: "check the receiver's phone"},
	"21614": {fix: "the receiver's phone is not a mobile number"},
	"21610": {fix: "the receiver has opted out, and must reply START to get messages again"},
}

func openTwilio(s settings) (sendFunc, error) {
	address := s.base(twilioOrigin) + "/2010-04-01/Accounts/" + url.PathEscape(s["account_sid"]) + "/Messages.json"
	credential := "Basic " + base64.StdEncoding.EncodeToString([]byte(s["account_sid"]+":"+s["auth_token"]))
	return func(ctx context.Context, m *message) (string, error) {
		form := url.Values{"To": {m.address}, "Body": {fit(m.text(), m.link, func(text string) bool { return utf16Length(text) <= 1600 })}}
		if s["from"] != "" {
			form.Set("From", s["from"])
		}
		if s["messaging_service_sid"] != "" {
			form.Set("MessagingServiceSid", s["messaging_service_sid"])
		}
		header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Authorization": {credential}}
		a, err := m.request(ctx, http.MethodPost, address, header, []byte(form.Encode()))
		if err != nil {
			return "", err
		}
		// A refused request has a code. A message that was made and then failed has an error_code.
		reply := a.decode[struct {
			SID, Message string
			Code         json.Number
			ErrorCode    json.Number `json:"error_code"`
			ErrorMessage string      `json:"error_message"`
		}]()
		switch code := cmp.Or(reply.Code, reply.ErrorCode); {
		case code != "":
			return "", a.paid(a.refusal("Twilio", string(code), cmp.Or(reply.Message, reply.ErrorMessage), twilioCodes[code]))
		case a.ok() && reply.SID != "":
			return reply.SID, nil
		}
		return "", a.paid(a.unexpected())
	}, nil
}
