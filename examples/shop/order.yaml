# Order fulfilment: payment, picking, delivery, and the refunds that race with them.
kind: machine
name: order
key: payload.orderId
states:
  unpaid:
    label: 待支付
    timeout: {after: 30m, event: order.payment_expired}
  paid: {label: 已支付, sla: 2h}
  fulfilling:
    label: 履约中
    initial: to_ship
    # baton:ignore missing-view: finance follows an order only once it is being fulfilled
    views: {finance: unsettled}
    states:
      to_ship: {label: 待发货, sla: 2h, defer: [order.shipped]}
      picking: {label: 拣货中, sla: 4h}
      shipped:
        label: 已发货
        initial: awaiting_pickup
        # baton:ignore missing-view: elsewhere the buyer sees the label
        views: {buyer: 已发货}
        states:
          awaiting_pickup: {label: 待揽收, sla: 1d}
          in_transit: {label: 运输中, sla: 7d}
          to_sign: {label: 待签收, sla: 3d}
  intercepting:
    label: 退款拦截中
    timeout: {after: 24h, event: order.intercept_stalled}
  needs_agent: {label: 人工处理, sla: 4h}
  refunding: {label: 退款中, sla: 1d}
  completed: {label: 已完成, final: true, views: {finance: unsettled}}
  closed: {label: 已关闭, final: true}

transitions:
  - from: start
    event: order.created
    to: unpaid
    set:
      amount: ${payload.amount}
      refundOrdered: false
      userId: ${payload.userId}
      userLevel: ${payload.userLevel}

  - from: unpaid
    event: order.paid
    when: payload.amount == data.amount
    to: paid
    steps:
      - id: check_risk
        do: emit
        with:
          type: risk.check
          data:
            orderId: ${entity.key}
            amount: ${data.amount}
            userId: ${data.userId}
            userLevel: ${data.userLevel}

  # A wrong amount, or money that arrives after the order has closed.
  - from: [unpaid, closed]
    event: order.paid
    to: needs_agent
    set:
      amount: ${payload.amount}
      refundOrdered: false

  - from: unpaid
    event: order.payment_expired
    to: closed
    steps:
      - id: give_back
        parallel:
          stock:
            - id: release_stock
              do: http
              with:
                url: ${vars.shop}/orders/${entity.key}/release-stock
          coupon:
            - id: return_coupon
              do: http
              with:
                url: ${vars.shop}/orders/${entity.key}/return-coupon

  - from: paid
    event: order.cleared
    to: fulfilling
    steps:
      - id: tell_warehouse
        do: publish
        with:
          broker: main
          routing_key: fulfilment.requested
          body:
            orderId: ${entity.key}
  - {from: paid, event: order.rejected, to: needs_agent}

  - {from: to_ship, event: order.picking, to: picking}
  - from: picking
    event: order.shipped
    to: shipped
    set:
      waybill: ${payload.waybill}
  - {from: awaiting_pickup, event: parcel.collected, to: in_transit}
  - {from: in_transit, event: parcel.out_for_delivery, to: to_sign}
  - {from: shipped, event: parcel.signed, to: completed}

  - from: [paid, to_ship, picking]
    event: order.refund_requested
    to: refunding
    set: &refundOrdered
      refundOrdered: true
    steps: &refund
      - id: refund
        do: http
        with:
          url: ${vars.shop}/refunds
          body:
            refundNo: ${idempotency_key}
            orderId: ${entity.key}
            amount: ${data.amount}
        retry_when: result.body.code == "PROCESSING"
        ok_when: result.body.code == "SUCCESS"
    on_done: order.refunded
  - {from: refunding, event: order.refunded, to: closed}
  # The warehouse lost the race, but the parcel has left.
  - {from: [refunding, closed], event: order.shipped, to: needs_agent}
  - from: needs_agent
    event: order.refunded
    set:
      refunded: true

  - from: shipped
    event: order.refund_requested
    to: intercepting
    steps:
      - id: intercept
        do: http
        with:
          url: ${vars.shop}/parcels/${data.waybill}/intercept
  - from: intercepting
    event: parcel.intercept_result
    when: payload.result == "stopped"
    to: refunding
    set: *refundOrdered
    steps: *refund
    on_done: order.refunded
  - from: intercepting
    event: parcel.intercept_result
    when: payload.result == "too_late"
    to: to_sign
  # Carriers also answer "in progress" and the like: stay, and let the timeout run.
  - {from: [intercepting, needs_agent], event: parcel.intercept_result}
  - {from: intercepting, event: order.intercept_stalled, to: needs_agent}
  - {from: intercepting, event: parcel.signed, to: needs_agent}
  - {from: completed, event: order.refund_requested, to: needs_agent}

  # An order can come here after its refund was ordered, and must not get a second.
  - from: needs_agent
    event: agent.refund
    role: operator
    when: not data.refundOrdered
    to: refunding
    set: *refundOrdered
    steps: *refund
    on_done: order.refunded
  - {from: needs_agent, event: agent.complete, role: operator, to: completed}
  - {from: needs_agent, event: agent.close, role: operator, to: closed}
