# Run these with: baton test examples/shop
kind: test
name: a small order is delivered
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.picking, data: {orderId: 1}}
  - {send: order.shipped, data: {orderId: 1, waybill: W7}}
  - {send: parcel.collected, data: {orderId: 1}}
  - {send: parcel.out_for_delivery, data: {orderId: 1}}
  - {send: parcel.signed, data: {orderId: 1}}
  - expect:
      entities:
        - entity: order/1
          path: [unpaid, paid, to_ship, picking, awaiting_pickup, in_transit, to_sign, completed]
          data: {waybill: W7}
      calls:
        - {step: reserve, with: {url: .../stock/a/reserve}}
        - {step: tell_warehouse, with: {routing_key: fulfilment.requested}}
      settled: true
---
kind: test
name: an unpaid order closes, and late money goes back
mocks:
  - {step: reserve}
  - {step: release_stock}
  - {step: return_coupon}
  - {step: refund, body: {code: SUCCESS}}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - advance: 30m
  - expect:
      entities: {entity: order/1, state: closed}
      calls: [{step: release_stock}, {step: return_coupon}]
  - {send: order.paid, data: {orderId: 1, amount: 80}}
  - {fire: agent.refund, entity: order/1, role: operator}
  - expect:
      entities: {entity: order/1, state: closed}
      calls: {step: refund, with: {body: {amount: 80}}}
      settled: true
---
kind: test
name: the payment comes before the order
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
steps:
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - advance: 1h
  - expect:
      entities: {entity: order/1, state: to_ship}
      settled: true
---
kind: test
name: the payment and the refund both come before the order
mocks:
  - {step: reserve}
  - {step: refund, body: {code: SUCCESS}}
steps:
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.refund_requested, data: {orderId: 1}}
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - expect:
      entities: {entity: order/1, state: closed}
      settled: true
---
kind: test
name: shipped comes before picking
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.shipped, data: {orderId: 1, waybill: W7}}
  - {send: order.picking, data: {orderId: 1}}
  - expect:
      entities: {entity: order/1, state: awaiting_pickup}
      settled: true
---
kind: test
name: a line that cannot be reserved releases the others
mocks:
  - {step: reserve, item: 1, status: 400}
  - {step: reserve}
steps:
  - send: order.created
    data: {orderId: 1, amount: 1, userId: u, userLevel: 1, lines: [{sku: a, count: 1}, {sku: b, count: 1}]}
  - expect:
      runs: {name: reserve-stock, status: undone}
      calls:
        - {undo: true, count: 1}
        - {undo: true, with: {url: .../a/release}}
      settled: true
---
kind: test
name: a refund that is still processing is asked again
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
  - {step: refund, times: 1, body: {code: PROCESSING}}
  - {step: refund, body: {code: SUCCESS}}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.picking, data: {orderId: 1}}
  - {send: order.refund_requested, data: {orderId: 1}}
  - expect:
      entities: {entity: order/1, state: refunding}
  - advance: 1s
  - expect:
      entities: {entity: order/1, state: closed}
      calls: {step: refund, count: 2}
      settled: true
---
kind: test
name: the refund wins the race, the parcel leaves, and nobody refunds twice
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
  - {step: refund, after: 5s, body: {code: SUCCESS}}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.picking, data: {orderId: 1}}
  - {send: order.refund_requested, data: {orderId: 1}}
  - {send: order.shipped, data: {orderId: 1, waybill: W7}}
  - expect:
      entities: {entity: order/1, state: needs_agent}
  - {fire: agent.refund, entity: order/1, role: operator, refused: not data.refundOrdered}
  - advance: 5s
  - {fire: agent.refund, entity: order/1, role: operator, refused: not data.refundOrdered}
  - {fire: agent.close, entity: order/1, role: operator}
  - expect:
      entities: {entity: order/1, state: closed}
      calls: {step: refund, count: 1}
      settled: true
---
kind: test
name: the parcel wins the race, and is stopped
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
  - {step: intercept, with: {url: .../parcels/W7/intercept}}
  - {step: refund, body: {code: SUCCESS}}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.picking, data: {orderId: 1}}
  - {send: order.shipped, data: {orderId: 1, waybill: W7}}
  - {send: order.refund_requested, data: {orderId: 1}}
  - {send: parcel.intercept_result, data: {orderId: 1, result: stopped}}
  - expect:
      entities: {entity: order/1, state: closed}
      settled: true
---
kind: test
name: the carrier never decides
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
  - {step: intercept}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.picking, data: {orderId: 1}}
  - {send: order.shipped, data: {orderId: 1, waybill: W7}}
  - {send: order.refund_requested, data: {orderId: 1}}
  - advance: 23h
  - {send: parcel.intercept_result, data: {orderId: 1, result: in progress}}
  - advance: 1h
  - expect:
      entities: {entity: order/1, state: needs_agent}
      settled: true
---
kind: test
name: a failed refund is reported, and retried
mocks:
  - {step: reserve}
  - {step: tell_warehouse}
  - {channel: ops_group}
  - {step: refund, times: 1, status: 400}
  - {step: refund, body: {code: SUCCESS}}
steps:
  - send: order.created
    data: {orderId: 1, amount: 100, userId: u, userLevel: 1, lines: [{sku: a, count: 2}]}
  - {send: order.paid, data: {orderId: 1, amount: 100}}
  - {send: order.picking, data: {orderId: 1}}
  - {send: order.refund_requested, data: {orderId: 1}}
  - expect:
      messages: {channel: ops_group, title: order 失败, body: "step refund: ... 400 Bad Request"}
  - {operate: retry, run: {name: order, status: failed}}
  - expect:
      entities: {entity: order/1, state: closed}
      settled: true
