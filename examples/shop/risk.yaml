# Order risk control: rules that the business changes weekly, fed by RabbitMQ.
kind: vars
name: shop
values:
  shop: http://127.0.0.1:9000
  big_order: 5000
---
kind: broker
name: main
url: ${secrets.AMQP_URL}
payload: body.data # producers send {event_id, event_type, data}
queues:
  - name: baton.orders
    bind: [order.*, parcel.*]
  - name: baton.risk
    bind: ["risk.#"]
    prefetch: 50
---
kind: flow
name: low-risk
priority: 1
exclusive: true
on:
  - event: risk.check
    when: payload.amount <= vars.big_order || payload.userLevel >= 5
steps:
  - id: clear
    do: fire
    with:
      machine: order
      entity: ${payload.orderId}
      type: order.cleared
    on_error: end # The order has moved on, to a refund perhaps. Its history shows this.
---
kind: flow
name: order-risk
key: payload.orderId
on:
  - event: risk.check
cancel_on: [order.refund_requested]
steps:
  - id: facts
    parallel:
      history:
        - id: buyer
          do: http
          with:
            method: GET
            url: ${vars.shop}/users/${payload.userId}
      lists:
        - id: blacklist
          do: http
          with:
            method: GET
            url: ${vars.shop}/blacklist
            query:
              user: ${payload.userId}
            headers:
              Authorization: Bearer ${secrets.SHOP_TOKEN}
          timeout: 2s

  - id: decide
    switch:
      - when: steps.blacklist.body.listed
        next: ask
      - when: steps.buyer.body.isNew && steps.buyer.body.orders <= 3
        next: ask
      - next: clear

  - id: ask
    do: emit
    with:
      type: ticket.opened
      data:
        ticketId: ${payload.orderId}
        owner: duty-risk
    undo:
      do: emit
      with:
        type: ticket.closed
        data:
          ticketId: ${payload.orderId}

  - id: review
    wait: {event: risk.reviewed}
    timeout: 2d
    on_error: hold

  - id: close_ticket
    do: emit
    with:
      type: ticket.closed
      data:
        ticketId: ${payload.orderId}

  - id: verdict
    switch:
      - when: steps.review.verdict == "safe"
        next: clear
      - next: reject

  - id: clear
    do: fire
    with:
      machine: order
      entity: ${payload.orderId}
      type: order.cleared
    next: end
    on_error: end

  - id: reject
    do: fire
    with:
      machine: order
      entity: ${payload.orderId}
      type: order.rejected
    on_error: end
---
# All of an order's lines are reserved, or none stays reserved.
kind: flow
name: reserve-stock
key: payload.orderId
on:
  - event: order.created
steps:
  - id: lines
    each: payload.lines
    concurrency: 4
    steps:
      - id: reserve
        do: http
        with:
          url: ${vars.shop}/stock/${item.sku}/reserve
          body:
            orderId: ${payload.orderId}
            count: ${item.count}
        retry: {attempts: 5, backoff: 2s}
        undo:
          do: http
          with:
            url: ${vars.shop}/stock/${item.sku}/release
            body:
              orderId: ${payload.orderId}
