# A seller changes the price while the buyer holds a payment code.
# The old code is withdrawn before a new one is made, so an order never has two that can be paid.
kind: vars
name: payments
values:
  gateway: https://pay.example.com
---
kind: machine
name: payment
key: payload.orderId
states:
  unpaid:
    # The parent's timer runs on, so a new price does not give the buyer more time.
    timeout: {after: 30m, event: payment.expired}
    initial: issuing
    states:
      issuing:
        defer: [order.repriced, payment.received]
      code_out: {}
      withdrawing:
        defer: [order.repriced]
  paid: {final: true}
  closed: {final: true}
transitions:
  - from: start
    event: order.placed
    to: issuing
    set:
      amount: ${payload.amount}
    steps: &issue
      - id: issue
        do: http
        with:
          url: ${vars.gateway}/codes
          body: {order: "${entity.key}", amount: "${data.amount}"}
    on_done: code.issued

  - from: issuing
    event: code.issued
    to: code_out
    set:
      code: ${payload.output.body.code}

  - from: code_out
    event: order.repriced
    to: withdrawing
    set:
      next_amount: ${payload.amount}
    steps:
      - id: withdraw
        do: http
        with:
          method: DELETE
          url: ${vars.gateway}/codes/${data.code}
        # 409 says that the buyer was quicker.
        ok_when: result.status in [200, 204, 409]
    on_done: code.withdrawn

  # The payment is on its way, and the old price stands.
  - {from: withdrawing, event: code.withdrawn, when: payload.output.status == 409}
  - from: withdrawing
    event: code.withdrawn
    to: issuing
    set:
      amount: ${data.next_amount}
    steps: *issue
    on_done: code.issued

  - {from: [code_out, withdrawing], event: payment.received, when: payload.code == data.code, to: paid}
  - {from: unpaid, event: payment.expired, to: closed}

  # The gateway may report one payment twice.
  - {from: paid, event: payment.received, when: payload.code == data.code}
  # Any other money goes back: it is for a withdrawn code, or for an order that is over.
  - from: [code_out, withdrawing, paid, closed]
    event: payment.received
    steps:
      - id: refund
        do: http
        with:
          url: ${vars.gateway}/refunds
          body: {code: "${payload.code}"}

  # These come too late to matter.
  - {from: [paid, closed], event: [code.issued, code.withdrawn, order.repriced]}
