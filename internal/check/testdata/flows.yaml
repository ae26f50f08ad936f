kind: flow
name: doubtful
steps:
  - {id: ask, do: http, with: {url: "http://127.0.0.1/"}}
  - id: answer # want warning no-catch-all
    switch:
      - {when: steps.ask.body == "yes", next: pay}
      - {when: steps.ask.body=='yes', next: end} # want warning hidden-rule
  - {id: pay, fail: no money}
  - {id: after, parallel: {a: [{id: inner, sleep: 1s}]}} # want warning unreachable-step
---
kind: flow
name: sound
steps:
  - {id: ask, do: http, with: {url: "http://127.0.0.1/"}, on_error: handler}
  - {id: answer, switch: [{when: steps.ask.body == "yes", next: pay}, {next: end}]}
  - {id: pay, if: payload.broke, fail: no money}
  - {id: after, sleep: 1s, next: end}
  - {id: handler, sleep: 1s}
---
{kind: flow, name: first, priority: 1, exclusive: true, on: [order.*, {event: pay.*, when: payload.small}]}
---
{kind: flow, name: hidden, on: order.paid} # want warning hidden-rule
---
{kind: flow, name: visible, on: [pay.done, order.#]}
