kind: flow
name: wrong
input:
  properties: {n: {type: integer}, s: {type: string}}
steps:
  - {id: a, if: payload.s > 5, sleep: 1s} # want error input-type
  - {id: b, if: payload.n, sleep: 1s} # want error input-type
  - {id: c, set: {v: "${payload.s * 2}"}} # want error input-type
  - {id: d, if: 'payload.n in ["1", "2"]', sleep: 1s} # want error input-type
  - {id: e, each: payload.s, steps: [{id: f, sleep: 1s}]} # want error input-type
---
kind: flow
name: wrong-caller
input: {properties: {s: {type: string}}}
steps:
  - {id: a, call: right, with: {n: five}} # want error input-type
  - {id: b, call: right, with: {n: "${payload.s}"}} # want error input-type
  - {id: c, call: right} # want error input-type
---
kind: flow
name: right
key: payload.n
input:
  required: [n]
  properties: {n: {type: integer}, s: {type: [string, "null"]}, either: {type: [string, number]}}
steps:
  - {id: a, if: payload.n > 0.5 && payload.s != nil && float(payload.s) > 5 && payload.either == 1, sleep: "${duration('1s') * payload.n}"}
  - {id: b, wait: {event: e, key: payload.s * 1}, timeout: 1s}
---
kind: flow
name: right-caller
steps:
  - {id: a, call: right, with: {n: 5, s: "no. ${payload.x}"}}
  - {id: b, call: right, with: {n: "${payload.x}"}}
  - {id: c, call: right, with: "${payload}"}
