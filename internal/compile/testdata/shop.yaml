# Every kind, and every type of step.
kind: vars
name: shop
values:
  shop: http://shop.test:80
  big: 5000
  ratio: 0.75
  phone: +8613800001111
---
kind: broker
name: main
url: ${secrets.AMQP_URL}
payload: body.data # producers send {event_id, data}
queues:
  - name: orders
    bind: order.*
  - {name: risk, bind: ["risk.#"], prefetch: 50, type: classic}
---
kind: hook
name: carrier
type: '"parcel." + body.state'
hmac:
  header: X-Signature
  secret: ${secrets.CARRIER}
---
kind: target
name: shop
host: Shop.Test:443
rate: 30/m
---
kind: flow
name: 订单
description: Reserve, ask and ship.
key: payload.id
overlap: queue
on:
  - event: order.created
    when: payload.amount > vars.big
cancel_on: order.cancelled
input:
  type: object
  required: [id]
  properties:
    id: {type: [string, integer]}
    amount: {type: number, minimum: 0}
    lines: {type: array}
steps:
  - id: lines
    each: payload.lines
    concurrency: 4
    timeout: 1h
    steps:
      - id: reserve
        do: http
        with:
          url: ${vars.shop}/stock/${item.sku}
          headers:
            Authorization: Bearer ${secrets.SHOP}
          body:
            no: ${idempotency_key}
        retry: {backoff: 10m}
        ok_when: result.body.ok
        undo:
          do: publish
          with: {broker: main, routing_key: stock.release, body: "${index}"}
  - id: both
    parallel:
      paid:
        - {id: paid, wait: {event: order.paid}, timeout: 2d}
      asked:
        - {id: ask, approve: {title: Ship it?}, timeout: 1d, on_error: hold}
    on_error: give_up
  - id: note
    set:
      total: ${steps.paid.total}
  - id: decide
    switch:
      - {when: data.total == 0, next: quiet}
      - next: ship
  - {id: ship, call: ship, with: "${payload}", next: end}
  - {id: quiet, suppress: nothing to pay}
  - id: give_up
    fail: ${error.message}
output: ${steps.lines}
---
kind: flow
name: ship
on: {cron: "0 9 * * MON", zone: Asia/Shanghai}
steps:
  - {id: rest, sleep: 5m}
  - {id: later, sleep: {until: "2027-01-02T15:04:05Z"}}
  - {id: say, do: log, with: {message: 发货 café}}
  - {id: tell, do: emit, with: {type: order.shipped}}
