# These span the order, its risk check and the notifications.
kind: test
name: a review holds the order, tells the duty officer, and closes its ticket
mocks:
  - {step: reserve}
  - {step: buyer, body: {isNew: false, orders: 9}}
  - {step: blacklist, body: {listed: true}}
  - {channel: ops_group}
  - {step: tell_warehouse}
steps:
  - send: order.created
    data: {orderId: 1, amount: 9000, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 9000}}
  - expect:
      entities: {entity: order/1, state: paid}
      runs: {name: order-risk, status: waiting, at: [review]}
      messages:
        - {channel: ops_group, title: 工单 1 待处理}
        - {to: duty-risk, channel: inbox, body: "请处理后确认：${ack_url}"}
  - {send: risk.reviewed, data: {orderId: 1, verdict: safe}}
  - advance: 1h
  - expect:
      entities: {entity: order/1, state: to_ship}
      runs: {name: order-risk, path: [..., decide, ask, review, close_ticket, verdict, clear]}
      events: ticket.closed
      messages: {to: team-lead, count: 0}
      settled: true
---
kind: test
name: a big order of a known buyer needs no review
mocks:
  - {step: reserve}
  - {step: buyer, body: {isNew: false, orders: 9}}
  - {step: blacklist, body: {listed: false}}
  - {step: tell_warehouse}
steps:
  - send: order.created
    data: {orderId: 1, amount: 9000, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 9000}}
  - expect:
      entities: {entity: order/1, state: to_ship}
      messages: {count: 0}
      settled: true
---
kind: test
name: a slow review goes to the team lead
mocks:
  - {step: reserve}
  - {step: buyer, body: {isNew: false, orders: 9}}
  - {step: blacklist, body: {listed: true}}
  - {channel: ops_group}
steps:
  - send: order.created
    data: {orderId: 1, amount: 9000, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 9000}}
  - advance: 10m
  - expect:
      messages: {to: team-lead, channel: inbox, body: "请处理后确认：${ack_url}"}
  - {send: risk.reviewed, data: {orderId: 1, verdict: fraud}}
  - expect:
      entities: {entity: order/1, state: needs_agent}
      settled: true
---
kind: test
name: a refund from the bus ends the review
mocks:
  - {step: reserve}
  - {step: buyer, body: {isNew: false, orders: 9}}
  - {step: blacklist, body: {listed: true}}
  - {channel: ops_group}
  - {step: refund, body: {code: SUCCESS}}
steps:
  - send: order.created
    data: {orderId: 1, amount: 9000, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 9000}}
  - {send: order.refund_requested, data: {orderId: 1}}
  - advance: 1h
  - expect:
      runs: {name: order-risk, status: cancelled}
      messages: {to: team-lead, count: 0}
      settled: true
---
kind: test
name: a direct refund outruns the review
mocks:
  - {step: reserve}
  - {step: buyer, body: {isNew: false, orders: 9}}
  - {step: blacklist, body: {listed: true}}
  - {channel: ops_group}
  - {step: refund, body: {code: SUCCESS}}
steps:
  - send: order.created
    data: {orderId: 1, amount: 9000, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 9000}}
  - {fire: order.refund_requested, entity: order/1, role: operator}
  - {send: risk.reviewed, data: {orderId: 1, verdict: safe}}
  - expect:
      entities: {entity: order/1, state: closed}
      settled: true
