package api_test

import (
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
)

func TestRequestsAreReadInTheirCharset(t *testing.T) {
	c := open(t, baton.Options{})
	c.save(`
{kind: notification, name: hello, body: "${payload.name}", channels: [inbox]}
---
{kind: machine, name: door, states: {shut: {}}, transitions: [{from: start, event: 郑伟, to: shut}]}
---
{kind: action, name: pack}`)
	const name, gbk = "\xd6\xa3\xce\xb0", "application/json; charset=GBK"
	sent := ok[api.Accepted](c, "POST notifications/hello", `{"to": {"id": "u1"}, "data": {"name": "`+name+`"}}`, "Content-Type", gbk)
	c.equal(string(c.await(sent.Runs[0], "succeeded").Payload), `{"name":"郑伟"}`)
	c.mentions(c.do("POST machines/door/1", `{"type": "`+name+`"}`, "Content-Type", gbk).body, `"shut"`)
	c.mentions(c.do("POST actions/pack/poll", `{"`+name+`": 1}`, "Content-Type", gbk).body, "郑伟")
}
