package channel

import (
	"errors"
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
		//open: openTwilio,
	})
}
