package channel

import (
	"time"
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
		//open: openFeishu,
	})
}
