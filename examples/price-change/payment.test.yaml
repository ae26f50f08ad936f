kind: test
name: a new price withdraws the old code before it issues another
mocks:
  - {step: issue, times: 1, body: {code: A}}
  - {step: issue, body: {code: B}}
  - {step: withdraw}
steps:
  - {send: order.placed, data: {orderId: 7, amount: 100}}
  - {send: order.repriced, data: {orderId: 7, amount: 80}}
  - {send: payment.received, data: {orderId: 7, code: B}}
  - {send: payment.received, data: {orderId: 7, code: B}} # A repeat is not refunded.
  - expect:
      entities:
        entity: payment/7
        path: [issuing, code_out, withdrawing, issuing, code_out, paid]
        data: {amount: 80, code: B}
      calls:
        - {step: withdraw, with: {url: .../codes/A}}
        - {step: issue, with: {body: {amount: 80}}}
      settled: true
---
kind: test
name: a buyer who pays during the change keeps the old price
mocks:
  - {step: issue, body: {code: A}}
  - {step: withdraw, status: 409, after: 2s}
steps:
  - {send: order.placed, data: {orderId: 7, amount: 100}}
  - {send: order.repriced, data: {orderId: 7, amount: 80}}
  - advance: 5s
  - {send: payment.received, data: {orderId: 7, code: A}}
  - expect:
      entities: {entity: payment/7, state: paid, data: {amount: 100}}
      calls: {step: issue, count: 1}
      settled: true
---
kind: test
name: a price that changes while the code is being made waits for it
mocks:
  - {step: issue, times: 1, body: {code: A}, after: 2s}
  - {step: issue, body: {code: B}}
  - {step: withdraw}
steps:
  - {send: order.placed, data: {orderId: 7, amount: 100}}
  - {send: order.repriced, data: {orderId: 7, amount: 80}}
  - advance: 5s
  - expect:
      entities: {entity: payment/7, state: code_out, data: {amount: 80, code: B}}
---
kind: test
name: a new price gives no more time, and late money goes back
mocks:
  - {step: issue, body: {code: A}}
  - {}
steps:
  - {send: order.placed, data: {orderId: 7, amount: 100}}
  - advance: 29m
  - {send: order.repriced, data: {orderId: 7, amount: 80}}
  - advance: 1m
  - {send: payment.received, data: {orderId: 7, code: A}}
  - expect:
      entities: {entity: payment/7, state: closed}
      calls: {step: refund, count: 1}
      settled: true
