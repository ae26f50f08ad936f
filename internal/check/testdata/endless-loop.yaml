kind: flow
name: plain
steps:
  - {id: before, set: {v: 1}}
  - {id: a, set: {v: 1}} # want error endless-loop
  - {id: b, do: http, with: {url: "http://127.0.0.1/"}, next: a}
---
kind: flow
name: every-case-returns
steps:
  - {id: a, switch: [{when: payload.x, next: a}, {next: a}]} # want error endless-loop
---
{kind: flow, name: waits, steps: [{id: a, sleep: 1s, next: a}]}
---
{kind: flow, name: calls-one-that-waits, steps: [{id: a, call: waits, next: a}]}
---
{kind: flow, name: may-leave, steps: [{id: a, switch: [{when: payload.x, next: a}]}]}
---
{kind: flow, name: until-it-fails, steps: [{id: a, do: http, with: {url: "http://127.0.0.1/"}, next: a, on_error: end}]}
---
{kind: flow, name: until-time-is-up, steps: [{id: p, timeout: 1m, on_timeout: end, parallel: {b: [{id: a, do: http, with: {url: "http://127.0.0.1/"}, next: a}]}}]}
