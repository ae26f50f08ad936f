package coretest

import (
	"fmt"
	"slices"
	"strings"
)

// Channels defines two channels that cannot tell a repeat, and one that can.
const Channels = `
{kind: channel, name: sms, type: twilio, account_sid: AC1, auth_token: "${secrets.SMS}", from: "+14155552671"}
---
{kind: channel, name: chat, type: slack, url: "${secrets.CHAT}"}
---
{kind: channel, name: hook, type: webhook, url: "http://shop.test/"}
---
`

// People are receivers, some of whom lack an id or a phone.
var People = []any{
	map[string]any{"id": "ann", "phone": "13800000000"},
	map[string]any{"id": "bob"},
	map[string]any{"phone": "13900000000"},
}

// Notification draws the notification "n" with its channels, and says how many it lets through to a receiver in a minute.
func Notification(c Chooser) (text string, limit int) {
	pick := c.pick
	var ways []string
	for _, way := range []string{"sms", "chat", "hook", "inbox"} {
		ways = slices.Insert(ways, c("place", len(ways)+1), way)
	}
	ways = ways[:c.between("channels", 1, len(ways))]
	fields := []string{
		"kind: notification\nname: n\nkey: payload.k\ncancel_on: [stop]\nbody: ${payload.n}",
		"channels: [" + strings.Join(ways, ", ") + "]",
		pick("fanout", "", "fanout: true"),
		pick("overlap", "", "", "overlap: queue", "overlap: skip"),
		pick("expires", "", "expires: 70s"),
		pick("quiet", "", `quiet: {from: "00:01", to: "00:03", zone: UTC}`),
		pick("escalate", "", "escalate: [{after: 40s, to: {id: bob}}, {after: 1m, to: [{id: bob}, {id: cy}], channels: [chat, inbox]}]"),
	}
	if limit = c("limit", 3); limit > 0 {
		fields = append(fields, fmt.Sprintf("limit: {count: %d, per: 1m, over: %s}", limit, pick("over", "drop", "delay", "digest")))
	}
	return Channels + strings.Join(fields, "\n"), limit
}
