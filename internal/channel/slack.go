package channel

import (
	"time"
)

func init() {
	register(&Provider{
		Type:        "slack",
		Settings:    []Field{{Name: "url", Doc: "The incoming webhook.", Required: true, Secret: true}},
		Traits:      always(Traits{Group: true, Pace: 1200 * time.Millisecond}), // 1 a second
		Destination: "url",
		//open: openSlack,
	})
}
