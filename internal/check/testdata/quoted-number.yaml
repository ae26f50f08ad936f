kind: vars
name: v
values: {big: "5000", n: 5000, from: "09:00"}
---
kind: flow
name: f
on: [{event: go, when: payload.amount > vars.big}] # want warning quoted-number
steps:
  - {id: a, do: http, with: {url: "http://shop.test/"}}
  - {id: b, if: vars.big <= steps.a.body.total, sleep: 1s} # want warning quoted-number
  - {id: c, if: payload.amount > vars.n && payload.code == vars.big && payload.at > vars.from, sleep: 1s}
  - {id: d, if: payload.code > vars.big, sleep: 1s} # baton:ignore quoted-number
---
kind: flow
name: declared
input: {properties: {code: {type: string}}}
steps: [{id: a, if: payload.code > vars.big, sleep: 1s}]
