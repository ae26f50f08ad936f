package channel

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
)

func init() {
	register(&Provider{
		Type: "feishu",
		Settings: []Field{
			{Name: "url", Doc: "The custom bot's webhook.", Required: true, Secret: true},
			{Name: "secret", Doc: "The bot's signing secret.", Secret: true},
		},
		Traits:      always(Traits{Group: true, Pace: 700 * time.Millisecond}), // 100 a minute
		Destination: "url",
		open:        openFeishu,
	})
}

var feishuCodes = map[json.Number]verdict{
	"11232": {wait: time.Minute, fix: "the rate limit is reached"},
	"19021": {fix: "check secret, and this server's clock"},
	"19022": {fix: "add this server's address to the bot's IP list"},
	"19024": {fix: "put one of the bot's keywords in the message"},
}

func openFeishu(s settings) (sendFunc, error) {
	return func(ctx context.Context, m *message) (string, error) {
		fields := object{"msg_type": "text"}
		if s["secret"] != "" {
			now := strconv.FormatInt(time.Now().Unix(), 10)
			fields["timestamp"], fields["sign"] = now, signFeishu(s["secret"], now)
		}
		encode := func(text string) []byte {
			fields["content"] = object{"text": text}
			return expr.Encode(fields)
		}
		// Even in plain text, Feishu reads <at> as a mention and [label](url) as a link.
		plain := strings.ReplaceAll(noTags(m.text()), "](", "] (")
		a, err := m.postJSON(ctx, s["url"], encode(fit(plain, m.link, func(text string) bool { return len(encode(text)) <= 20_000 })))
		if err != nil {
			return "", err
		}
		reply := a.decode[struct {
			Code json.Number
			Msg  string
		}]()
		v := feishuCodes[reply.Code]
		if reply.Code == "9499" && strings.Contains(strings.ToLower(reply.Msg), "too many request") {
			v = feishuCodes["11232"]
		}
		return "", a.judge("Feishu", "0", string(reply.Code), reply.Msg, v)
	}, nil
}

// signFeishu has the secret in the key, and signs no data.
func signFeishu(secret, seconds string) string {
	return base64.StdEncoding.EncodeToString(mac([]byte(seconds+"\n"+secret), ""))
}
