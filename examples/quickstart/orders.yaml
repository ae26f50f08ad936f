# A first flow, which needs no other server. Edit it while Baton runs: the next event uses the change.
kind: vars
name: shop
values:
  big_order: 5000
  discount: 0.05
---
kind: flow
name: price-order
key: payload.orderId
on:
  - event: order.created
    when: payload.amount > 0
steps:
  - id: size
    switch:
      - when: payload.amount >= vars.big_order
        next: discount
      - next: full-price

  - id: discount
    set:
      total: ${payload.amount * (1 - vars.discount)}
    next: pack

  - id: full-price
    set:
      total: ${payload.amount}

  - id: pack
    sleep: 200ms

  - id: announce
    do: log
    with:
      message: Order ${payload.orderId} is packed

output:
  orderId: ${payload.orderId}
  total: ${data.total}
