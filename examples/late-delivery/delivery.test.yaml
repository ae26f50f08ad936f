kind: test
name: an urgent order goes straight to a person
steps:
  - {send: delivery.late, data: {orderId: 7, urgent: true}}
  - expect:
      messages: {to: dispatcher, title: Order 7 is late}
      calls: {step: redeliver, count: 0}
      settled: true
---
kind: test
name: an ordinary order gets two more couriers first
mocks: [{step: redeliver}]
steps:
  - {send: delivery.late, data: {orderId: 7}}
  - advance: 59m
  - expect:
      calls: {step: redeliver, count: 2}
      messages: {count: 0}
  - advance: 1m
  - expect:
      messages: {to: dispatcher, body: "Couriers sent again: 2."}
      settled: true
---
kind: test
name: nobody is troubled if the second courier arrives
mocks: [{step: redeliver}]
steps:
  - {send: delivery.late, data: {orderId: 7}}
  - advance: 10m
  - {send: delivery.completed, data: {orderId: 7}}
  - advance: 1d
  - expect:
      runs: {name: late-delivery, status: cancelled}
      messages: {count: 0}
---
kind: test
name: a person takes over when no courier can be had
mocks: [{step: redeliver, status: 503}]
steps:
  - {send: delivery.late, data: {orderId: 7}}
  - advance: 1m
  - expect:
      runs: {name: late-delivery, path: [begin, choose, redeliver (failed), tell]}
      messages: {to: dispatcher}
