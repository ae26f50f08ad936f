# A first rule. While the server runs, save a change here and the next event follows it.
kind: vars
name: thresholds
values:
  large_order: 5000
---
kind: flow
name: large-order
key: payload.orderId
on:
  - event: order.created
    when: payload.amount > vars.large_order
steps:
  - id: review
    approve:
      title: Accept order ${payload.orderId} of ${payload.amount}?
    timeout: 1d
    on_error: decline
  - id: accept
    do: emit
    with:
      type: order.accepted
      data:
        orderId: ${payload.orderId}
    next: end
  - id: decline
    do: log
    with:
      message: Order ${payload.orderId} is declined (${error.message}).
