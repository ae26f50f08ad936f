# Run these with: baton test DIR
kind: test
name: a large order is accepted once a person approves it
steps:
  - {send: order.created, data: {orderId: 7, amount: 6000}}
  - {operate: approve, run: large-order}
  - expect:
      runs: {key: 7, status: succeeded, path: [review, accept]}
---
kind: test
name: an order that nobody looks at for a day is declined
steps:
  - {send: order.created, data: {orderId: 8, amount: 6000}}
  - advance: 1d
  - expect:
      runs: {key: 8, status: succeeded, path: [review (timed_out), decline]}
