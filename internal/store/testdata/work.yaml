# Work of every kind, which waits for a century so that a stored copy of it stays unfinished.
kind: flow
name: ask
key: payload.id
overlap: queue
on: [{event: ask}]
steps:
  - {id: note, set: {n: "${payload.n}"}}
  - {id: go, wait: {event: go}, timeout: 36500d}
output: ${data.n}
---
kind: flow
name: early
key: payload.id
on: [{event: early}]
steps:
  - {id: boss, approve: {title: May we}, timeout: 36500d}
  - {id: paid, wait: {event: paid}, timeout: 36500d}
---
{kind: flow, name: call, on: [{event: call}], steps: [{id: a, do: http, timeout: 10m, with: {url: "${secrets.TARGET}"}}]}
---
{kind: flow, name: fail, on: [{event: fail}], steps: [{id: a, fail: broken}, {id: b, set: {c: 1}}]}
---
{kind: flow, name: done, on: [{event: done}], steps: [{id: a, set: {b: 1}}]}
---
{kind: flow, name: quiet, on: [{event: quiet}], steps: [{id: a, suppress: no need}]}
---
kind: flow
name: undo
on: [{event: undo}]
steps:
  - {id: a, do: log, with: {message: there}, undo: {do: log, with: {message: back}}}
  - {id: b, fail: broken}
---
{kind: flow, name: miss, on: [{event: miss, when: payload.absent > 1}], steps: [{id: a, set: {b: 1}}]}
---
kind: machine
name: order
states:
  open: {timeout: {after: 36500d, event: close}, defer: [rate]}
  closed: {}
  rated: {final: true}
transitions:
  - {from: start, event: create, to: open, set: {n: "${payload.n}"}}
  - {from: open, event: close, to: closed}
  - {from: closed, event: rate, to: rated}
---
kind: notification
name: page
on: [{event: page}]
to: {id: ann}
limit: {count: 1, per: 36500d, over: drop}
body: Look
channels: [inbox]
escalate: [{after: 36500d, to: {id: bob}}]
---
kind: notification
name: late
on: [{event: late}]
to: {id: ann}
expires: 1ms
chain: [{id: nap, sleep: 5ms}, expiry, render, route, send]
body: Too late
channels: [inbox]
