package channel

import (
	"errors"
	"time"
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
		//open: openDingTalk,
	})
}
