kind: flow
name: wrong
steps:
  - {id: a, sleep: 1s, next: nowhere} # want error unknown-step
  - {id: b, sleep: "${vars.missing}"} # want error unknown-var
  - {id: c, call: missing} # want error unknown-flow
---
{kind: notification, name: wrong, channels: [missing]} # want error unknown-channel
---
kind: machine
name: wrong-state
states: {a: {final: true}}
transitions:
  - {from: start, event: x, to: missing} # want error unknown-state
---
kind: machine
name: wrong-timeout
states:
  a: {timeout: {after: 1m, event: late}} # want error unknown-event
transitions:
  - {from: start, event: x, to: a}
---
{kind: vars, name: v, values: {pause: 1s}}
---
{kind: flow, name: callee}
---
{kind: flow, name: right, steps: [{id: a, sleep: "${vars.pause}", next: b}, {id: b, call: callee}]}
---
{kind: notification, name: right, channels: [inbox]}
---
kind: machine
name: right
states: {a: {timeout: {after: 1m, event: late}}, b: {final: true}}
transitions: [{from: start, event: x, to: a}, {from: a, event: late, to: b}]
