# A late delivery. An ordinary order gets two more couriers; an urgent one goes straight to a person.
kind: vars
name: deliveries
values:
  couriers: https://couriers.example.com
  redeliveries: 2
---
kind: contact
name: dispatcher
---
kind: flow
name: late-delivery
key: payload.orderId
overlap: skip
on: delivery.late
cancel_on: [delivery.completed, order.cancelled]
steps:
  - id: begin
    set: {tries: 0}

  - id: choose
    switch:
      - when: (payload.urgent ?? false) || data.tries >= vars.redeliveries
        next: tell
      - next: redeliver

  - id: redeliver
    do: http
    with:
      url: ${vars.couriers}/orders/${payload.orderId}/redeliver
    on_error: tell
  - id: count
    set:
      tries: ${data.tries + 1}
  # A delivery in this time cancels the run.
  - id: give-time
    sleep: 30m
    next: choose

  - id: tell
    do: notify
    with:
      name: delivery-needs-a-person
      data: {orderId: "${payload.orderId}", tries: "${data.tries}"}
---
kind: notification
name: delivery-needs-a-person
to: dispatcher
key: payload.orderId
cancel_on: [delivery.completed, order.cancelled]
title: Order ${payload.orderId} is late
body: "Couriers sent again: ${payload.tries}."
channels: [inbox]
