{kind: broker, name: main, url: "amqp://127.0.0.1", queues: {name: q, bind: [order.*, "#.paid"]}}
---
kind: flow
name: f
key: payload.id
on:
  - order.created
  - invoice.*
  - baton.run.failed
  - ticket.opened
  - order.line.added # want warning unbound-event
steps:
  - {id: a, do: emit, with: {type: ticket.opened}}
  - {id: b, do: fire, with: {machine: m, entity: x, type: fired}}
  - {id: c, wait: risk.reviewed, timeout: 1d} # want warning unbound-event
---
kind: machine
name: m
key: payload.id
states: {a: {timeout: {after: 1h, event: late}}, b: {final: true}}
transitions:
  - {from: start, event: order.created, to: a}
  - {from: a, event: [late, fired], to: b}
  - {from: a, event: by.hand, role: operator, to: b}
  - {from: a, event: parcel.signed, to: b} # want warning unbound-event
