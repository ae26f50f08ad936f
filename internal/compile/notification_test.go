package compile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

const notice = "kind: notification\nname: n\nbody: b\nchannels: inbox\n"

func firstLevel(fields string) *program.Flow {
	return must(compile.Sources(notice + fields)).Notifications["n"].Levels[0]
}

func path(flow *program.Flow) string {
	var ids []string
	for step := flow.Start; step != nil; step = step.Next {
		ids = append(ids, step.ID)
	}
	return strings.Join(ids, " ")
}

func TestChainOrder(t *testing.T) {
	const both = "quiet: {from: '1:00', to: '24:00', zone: UTC}\nlimit: {count: 1, per: 1s, over: drop}\n"
	for fields, want := range map[string]string{
		both: "expiry blocklist quiet limit render route send",
		"":   "expiry blocklist render route send",
		both + "chain: [route, render, limit, {id: own, set: {a: 1}}, quiet, send]": "route render limit own quiet send",
		"chain: [quiet, render, route, send]":                                       "render route send",
		// Only suppress calls off the escalation.
		"escalate: {after: 1m, to: {id: 1}}\nchain: [render, route, send, {id: a, set: {a: 1}, next: end}, expiry]": "render route send a escalate/1 tell/1 escalate/end unanswered",
	} {
		if got := path(firstLevel(fields)); got != want {
			t.Errorf("%s\n got %s\nwant %s", fields, got, want)
		}
	}
}

func TestNotificationLowering(t *testing.T) {
	catalog := must(compile.Sources(desk()))
	n := catalog.Notifications["late"]
	first, last := n.Levels[0], n.Levels[2]
	sms, inbox := first.Steps["send/sms"], first.Steps["send/inbox"]
	call := sms.Op.(*program.Call)
	text := func(t *expr.Template) any { return must(t.Render(&expr.Env{expr.AckURL: "link"})) }
	traits := func(c *program.Channel) []any { return []any{c.Address, c.Group, c.Repeatable} }
	const chain = "expiry blocklist quiet limit render route send"
	checkRows(t, [][2]any{
		{path(first), chain + " escalate/1 tell/1 escalate/2 tell/2 escalate/end unanswered"},
		{path(last), chain},
		{first.Escalation.ID, "escalate/1"},
		{first.Steps["escalate/end"].Op.(*program.Sleep).For.Fixed, 20 * time.Minute},
		{first.Steps["expiry"].Op.(*program.Expiry).After.Fixed, 30 * time.Minute},
		{first.Steps["tell/2"].Op.(*program.Tell).Level, 2},
		{first.Overlap, program.Skip},
		{first.Listens, []program.Listen{{Pattern: "closed", Key: first.Key, Cancel: true}}},
		{[]any{last.Header, last.Kind, last.Part, last.Overlap, last.CancelOn}, []any{n.Header, program.NotificationKind, 2, program.Allow, first.CancelOn}},
		{last.Key == first.Key && last.Triggers == nil && last.Escalation == nil, true},
		{n.Levels[1].Steps["route"].Op, &program.Route{Channels: []string{"sms", "inbox"}}},
		{last.Steps["route"].Op, &program.Route{Channels: []string{"robot"}}},
		{sms.Within.Op.(*program.Send).Ways[1] == inbox, true},
		{[]any{call.Action, call.Channel, must(call.Lane(nil)), call.Retry.Attempts}, []any{"channel", "sms", "channel:sms", 2}},
		{text(call.With), map[string]any{"template": "T1", "params": map[string]any{"link": "link"}}},
		{text(inbox.Op.(*program.Call).With), map[string]any{}},
		{[]any{sms.Timeout.Fixed, inbox.Timeout.Fixed}, []any{3 * time.Second, 10 * time.Second}},
		{traits(catalog.Channels["robot"]), []any{"", true, true}},
		{traits(catalog.Channels["sms"]), []any{"phone", false, false}},
		{catalog.Channels["robot"].Pace, 10 * time.Second},
		{catalog.Contacts["ann"].Fields, map[string]any{"id": "ann", "phone": "13800001111", "email": "Ann@example.com", "wecom": "007"}},
	})
}

func quietUntil(from, to, zone string) func(time.Time) time.Time {
	return firstLevel(fmt.Sprintf("quiet: {from: %q, to: %q, zone: %s}", from, to, zone)).Steps["quiet"].Op.(*program.Quiet).Until
}

// The reference walks the clock a minute at a time, around the days on which it changes.
func TestQuietEndsWhenTheClockLeavesTheWindow(t *testing.T) {
	changes := [][2]string{
		{"America/New_York", "2027-03-14T07:00:00Z"}, {"America/New_York", "2027-11-07T06:00:00Z"},
		{"Australia/Lord_Howe", "2027-04-03T15:00:00Z"}, {"America/Santiago", "2027-09-05T04:00:00Z"},
		{"Asia/Shanghai", "2027-01-01T00:00:00Z"},
	}
	clock := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("%02d:%02d", rapid.IntRange(0, 23).Draw(t, "hour"), 15*rapid.IntRange(0, 3).Draw(t, "quarter"))
	})
	rapid.Check(t, func(t *rapid.T) {
		change, from := rapid.SampledFrom(changes).Draw(t, "change"), clock.Draw(t, "from")
		to := clock.Filter(func(to string) bool { return to != from }).Draw(t, "to")
		zone, until := must(time.LoadLocation(change[0])), quietUntil(from, to, change[0])
		quiet := func(at time.Time) bool {
			now := at.In(zone).Format("15:04")
			return from < to && from <= now && now < to || from > to && (from <= now || now < to)
		}
		for before := -3 * time.Hour; before < 25*time.Hour; before += 97*time.Minute + time.Second {
			at := must(time.Parse(time.RFC3339, change[1])).Add(-before)
			want := at
			for quiet(want) {
				want = want.Truncate(time.Minute).Add(time.Minute)
			}
			if got := until(at); !got.Equal(want) {
				t.Fatalf("at %v: got %v, want %v", at, got, want)
			}
		}
	})
}

func TestNotificationProblems(t *testing.T) {
	const (
		bare    = "kind: notification\nname: n\n"
		channel = "kind: channel\nname: c\n"
		contact = "kind: contact\nname: c\n"
		sms     = "\n---\n" + channel + "type: aliyun-sms\nkey_id: k\nkey_secret: ${secrets.K}\nsign_name: s"
		digest  = "limit: {count: 1, per: 1s, over: digest}\n"
	)
	notify := func(with string) string {
		return notice + "---\n" + head + "steps: [{id: a, do: notify, with: {" + with + "}}]"
	}
	checkProblems(t, []problem{
		{"unknown-link", `"render"`, notice + "chain: [§rendr, route, send]"},
		{"chain", "no send", notice + "chain: §[render, route]"},
		{"duplicate-step", "", notice + "chain: [render, route, send, §send]"},
		{"chain", "passing route", notice + "chain: [render, §send, route]"},
		{"chain", "passing render", notice + "chain: [{id: a, switch: [{when: true, next: route}]}, render, route, §send]"},
		{"chain", "no expiry", notice + "expires: §1m\nchain: [render, route, send]"},
		{"chain", "digest", notice + digest + "chain: [render, §limit, route, send]"},
		{"missing-field", `"over"`, notice + "limit: §{count: 1, per: 1s}"},
		{"range", "10000", notice + "limit: {count: §10001, per: 1s, over: drop}"},
		{"time", "24-hour", notice + "quiet: {from: §10pm, to: '08:00', zone: UTC}"},
		{"time", "different", notice + "quiet: {from: '8:00', to: §'08:00', zone: UTC}"},
		{"zone", "", notice + "quiet: {from: '22:00', to: '08:00', zone: §Beijing}"},
		{"misplaced-field", "notify", notice + "on: {cron: §'@daily'}"},
		{"needs-key", "notification", notice + "cancel_on: §e"},
		{"expression", "", notice + "to: ${§receiver.id}"},
		{"expression", "", notice + "chain: [{id: a, fail: '${§ack_url}'}, render, route, send]"},
		{"unknown-step", "", notice + "title: ${§steps.a}"},
		{"unknown-input", "", notice + "input: {properties: {a: {}}}\ntitle: ${§payload.b}"},
		{"unknown-contact", "", notice + "to: [{id: 1}, §ann]"},
		{"unknown-contact", "", notice + "escalate: {after: 1m, to: §ann}"},
		{"type", "receiver", notice + "to: §13800001111"},
		{"address", "", notice + "to: {email: §ann}"},
		{"too-large", "20", notice + "escalate:\n" + strings.Repeat("- {after: 1m, to: {id: 1}}\n", 20) + "- §{after: 1m, to: {id: 1}}"},
		{"unknown-channel", `"inbox"`, bare + "channels: §inbx\nescalate: {after: 1m, to: {id: 1}}"},
		{"duplicate-name", "twice", bare + "channels: [inbox, §inbox]"},
		{"unknown-field", "type inbox", bare + "channels: {name: inbox, §to: x}"},
		{"missing-field", `"template"`, bare + "channels: §c" + sms},
		{"expression", "", bare + "channels: {name: c, template: '${§secrets.K}'}" + sms},
		{"unknown-notification", "", notify("name: §m")},
		{"unknown-contact", "", notify("name: n, to: §ann")},
		{"unknown-channel-type", `"slack"`, channel + "type: §slak"},
		{"unknown-field", `"url"`, channel + "type: slack\n§uri: x"},
		{"missing-field", `"url"`, channel + "type: §slack"},
		{"choice", "robot", channel + "type: §dingtalk"},
		{"plain-secret", "", channel + "type: slack\nurl: §https://hooks.test/T0/B0"},
		{"url", "http://", channel + "type: webhook\nurl: §hooks.test"},
		{"expression", "", channel + "type: webhook\nurl: https://hooks.test/${§payload.id}"},
		{"rate", "", channel + "type: inbox\nrate: §0/s"},
		{"type", "from must be", channel + "type: smtp\nhost: mail.test\nfrom: §Shop"},
		{"type", "port must be", channel + "type: smtp\nhost: mail.test\nfrom: a@b.test\nport: §70000"},
		{"type", "tls must be", channel + "type: smtp\nhost: mail.test\nfrom: a@b.test\ntls: §ssl"},
		{"type", "host must be", channel + "type: smtp\nhost: §mail.test:25\nfrom: a@b.test"},
		{"name", "in-app", "kind: channel\nname: §inbox\ntype: webhook\nurl: https://hooks.test"},
		{"address", "", contact + "phone: §+86138"},
		{"address", "", contact + "phone: §call me"},
		{"address", "constants", contact + "phone: §${vars.duty}"},
		{"unknown-field", `"phone"`, contact + "§Phone: 13800001111"},
	})
}
