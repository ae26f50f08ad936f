kind: vars
name: v
values: {grace: 8, max: "2", n: 2, pause: 8s, word: soon, flag: "true", list: [1], unset: null, deep: {max: "2"}, day: 2030-01-01T00:00:00Z}
---
kind: flow
name: wrong
key: payload.n
input: {properties: {n: {type: integer}, any: {}}}
on: [{event: go, when: 3 > vars.max}] # want error var-type
steps:
  - {id: a, sleep: "${vars.grace}"} # want error var-type
  - {id: b, sleep: {until: "${vars.word}"}} # want error var-type
  - {id: c, if: vars.flag, sleep: 1s} # want error var-type
  - {id: d, if: payload.n > vars.deep.max, sleep: 1s} # want error var-type
  - {id: e, if: vars.n < vars.max, sleep: 1s} # want error var-type
  - {id: f, if: len(payload.any) >= vars.max, sleep: 1s} # want error var-type
  - {id: g, if: payload.any * 2 >= vars.max, sleep: 1s} # want error var-type
  - {id: h, each: vars.word, steps: [{id: i, sleep: 1s}]} # want error var-type
  - {id: j, if: payload.any in vars.word, sleep: 1s} # want error var-type
  - {id: k, sleep: {until: "${now + vars.pause}"}} # want error var-type
  - {id: l, sleep: {until: "${now + duration(vars.grace)}"}} # want error var-type
  - {id: m, if: now > vars.day, sleep: 1s} # want error var-type
  - {id: n, wait: {event: e, key: vars.max * 2}, timeout: 1s} # want error var-type
  - {id: o, wait: {event: e}, timeout: "${vars.word}"} # want error var-type
  - {id: p, call: right, with: {n: "${vars.max}"}} # want error input-type
---
kind: machine
name: m
states:
  a: {sla: "${vars.grace}"} # want error var-type
  b: {final: true}
transitions:
  - {from: start, event: open, to: a}
  - {from: a, event: close, when: vars.flag, to: b} # want error var-type
---
kind: flow
name: right
key: payload.n
input: {properties: {n: {type: integer}}}
steps:
  - {id: a, if: payload.n > vars.n && float(vars.max) > 1 && payload.n in vars.list && "max" in vars.deep, sleep: "${vars.pause}"}
  - {id: b, if: vars.unset != nil && vars.unset > 1, sleep: "${vars.unset}"}
  - {id: c, if: now - date(vars.day) > duration(vars.pause) * vars.n, sleep: "${vars.grace}s"}
  - {id: d, if: "len(vars.list) > 5", sleep: "${vars.list[5]}"}
  - {id: e, wait: {event: e, key: payload.n + vars.word}, timeout: "${vars.other ?? vars.pause}"}
