package channel

import (
	"time"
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
		//open: openWeCom,
	})
}
