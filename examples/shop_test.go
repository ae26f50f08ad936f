package examples_test

import (
	"fmt"
	"testing"
	"time"

	"baton.example/baton/internal/core"
)

const (
	order    = `{"orderId": 1}`
	refunded = `{"code": "SUCCESS"}`
	ticket   = "请处理后确认：" + core.AckPlaceholder
)

func (p *play) create(amount int) {
	p.t.Helper()
	p.send("order.created", fmt.Sprintf(`{"orderId": 1, "amount": %d, "userId": "u", "userLevel": 1, "lines": [{"sku": "a", "count": 2}]}`, amount))
	p.answer("reserve", "{}", "/stock/a/reserve")
}

func (p *play) pay(amount int) {
	p.t.Helper()
	p.send("order.paid", fmt.Sprintf(`{"orderId": 1, "amount": %d}`, amount))
}

// picking takes a small order as far as the warehouse.
func (p *play) picking() {
	p.t.Helper()
	p.create(100)
	p.pay(100)
	p.answer("tell_warehouse", "{}", "fulfilment.requested")
	p.send("order.picking", order)
}

func (p *play) ship() {
	p.t.Helper()
	p.send("order.shipped", `{"orderId": 1, "waybill": "W7"}`)
}

// underReview takes a big order of a listed buyer as far as the duty officer.
func (p *play) underReview() {
	p.t.Helper()
	p.create(9000)
	p.pay(9000)
	p.answer("buyer", `{"isNew": false, "orders": 9}`)
	p.answer("blacklist", `{"listed": true}`)
	p.answer("send/ops_group", "{}", "工单 1")
	p.wantInbox("duty-risk", ticket)
}

func TestShop(t *testing.T) {
	for name, story := range map[string]func(*play){
		"a small order is delivered": func(p *play) {
			p.picking()
			p.ship()
			p.send("parcel.collected", order)
			p.send("parcel.out_for_delivery", order)
			p.wantState("to_sign")
			p.send("parcel.signed", order)
			p.wantState("completed")
		},
		"an unpaid order closes, and late money goes back": func(p *play) {
			p.create(100)
			p.Advance(30 * time.Minute)
			p.answer("release_stock", "{}")
			p.answer("return_coupon", "{}")
			p.wantState("closed")
			p.pay(80)
			p.fire("agent.refund", core.Moved)
			p.answer("refund", refunded, `"amount":80`)
			p.wantState("closed")
		},
		"the payment comes before the order": func(p *play) {
			p.pay(100)
			p.create(100)
			p.answer("tell_warehouse", "{}")
			p.Advance(time.Hour)
			p.wantState("to_ship")
		},
		"the payment and the refund both come before the order": func(p *play) {
			p.pay(100)
			p.send("order.refund_requested", order)
			p.create(100)
			p.answer("refund", refunded)
			p.wantState("closed")
		},
		"shipped comes before picking": func(p *play) {
			p.create(100)
			p.pay(100)
			p.answer("tell_warehouse", "{}")
			p.ship()
			p.send("order.picking", order)
			p.wantState("awaiting_pickup")
		},
		"a line that cannot be reserved releases the others": func(p *play) {
			p.send("order.created", `{"orderId": 1, "amount": 1, "userId": "u", "userLevel": 1, "lines": [{"sku": "a", "count": 1}, {"sku": "b", "count": 1}]}`)
			p.answer("reserve", "{}", "/a/reserve")
			p.refuse("reserve")
			p.answer("reserve", "{}", "/a/release")
		},
		"a refund that is still processing keeps its number": func(p *play) {
			p.picking()
			p.send("order.refund_requested", order)
			number := p.call("refund").IdempotencyKey
			p.answer("refund", `{"code": "PROCESSING"}`, number)
			p.Advance(time.Second)
			p.answer("refund", refunded, number)
			p.wantState("closed")
		},
		"the refund wins the race, the parcel leaves, and nobody refunds twice": func(p *play) {
			p.picking()
			p.send("order.refund_requested", order)
			p.ship()
			p.wantState("needs_agent")
			p.fire("agent.refund", core.Rejected)
			p.answer("refund", refunded)
			p.fire("agent.refund", core.Rejected)
			p.fire("agent.close", core.Moved)
		},
		"the parcel wins the race, and is stopped": func(p *play) {
			p.picking()
			p.ship()
			p.send("order.refund_requested", order)
			p.answer("intercept", "{}", "/parcels/W7/intercept")
			p.send("parcel.intercept_result", `{"orderId": 1, "result": "stopped"}`)
			p.answer("refund", refunded)
			p.wantState("closed")
		},
		"the carrier never decides": func(p *play) {
			p.picking()
			p.ship()
			p.send("order.refund_requested", order)
			p.answer("intercept", "{}")
			p.Advance(23 * time.Hour)
			p.send("parcel.intercept_result", `{"orderId": 1, "result": "in progress"}`)
			p.Advance(time.Hour)
			p.wantState("needs_agent")
		},
		"a big order of a known buyer needs no review": func(p *play) {
			p.create(9000)
			p.pay(9000)
			p.answer("buyer", `{"isNew": false, "orders": 9}`)
			p.answer("blacklist", `{"listed": false}`)
			p.answer("tell_warehouse", "{}")
			p.wantInbox("duty-risk")
		},
		"a review closes its ticket": func(p *play) {
			p.underReview()
			p.send("risk.reviewed", `{"orderId": 1, "verdict": "safe"}`)
			p.answer("tell_warehouse", "{}")
			p.Advance(time.Hour)
			p.wantInbox("team-lead")
		},
		"a slow review goes to the team lead": func(p *play) {
			p.underReview()
			p.Advance(10 * time.Minute)
			p.answer("send/ops_group", "{}")
			p.wantInbox("team-lead", ticket)
			p.send("risk.reviewed", `{"orderId": 1, "verdict": "fraud"}`)
			p.wantState("needs_agent")
		},
		"a refund from the bus ends the review": func(p *play) {
			p.underReview()
			p.send("order.refund_requested", order)
			p.answer("refund", refunded)
			p.Advance(time.Hour)
			p.wantInbox("team-lead")
		},
		"a direct refund outruns the review": func(p *play) {
			p.underReview()
			p.fire("order.refund_requested", core.Moved)
			p.answer("refund", refunded)
			p.send("risk.reviewed", `{"orderId": 1, "verdict": "safe"}`)
			p.wantState("closed")
		},
		"a failed refund is reported, and retried": func(p *play) {
			p.picking()
			p.send("order.refund_requested", order)
			run := p.call("refund").Run
			p.refuse("refund")
			p.answer("send/ops_group", "{}", "order 失败", "step refund: 400")
			p.do(core.Operate{Run: run, Op: core.OpRetry})
			p.answer("refund", refunded)
			p.wantState("closed")
		},
		"a reminder falls back to the inbox": func(p *play) {
			p.remind()
			p.call("send/sms", "SMS_0001", "+8613800000000")
			p.refuse("send/sms")
			p.remind()
			p.wantInbox("u", "订单 1 即将关闭，请及时付款。")
		},
		"a reminder held for the night ends with the payment": func(p *play) {
			p.Advance(11 * time.Hour)
			p.create(100)
			p.remind()
			p.pay(100)
			p.answer("tell_warehouse", "{}")
			p.Advance(12 * time.Hour)
			p.wantInbox("u")
		},
		"devices that stay offline are gathered": func(p *play) {
			for device, online := range []bool{false, false, true, false} {
				p.do(core.Notify{Name: "DEVICE_OFFLINE", To: "duty-risk", Data: fmt.Appendf(nil, `{"deviceId": %d}`, device)})
				p.answer("still_offline", fmt.Sprintf(`{"online": %t}`, online))
			}
			p.Advance(10 * time.Minute)
			p.wantInbox("duty-risk", "设备 0 已离线。", "设备 1 已离线。\n设备 3 已离线。")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlay(t, "shop", "order")
			story(p)
			p.wantRest()
		})
	}
}

func (p *play) remind() {
	p.t.Helper()
	p.do(core.Notify{Name: "ORDER_TIMEOUT", To: map[string]any{"id": "u", "phone": "138 0000 0000"}, Data: []byte(order)})
}
