kind: test
name: a small claim is paid at once
mocks: [{step: pay}]
steps:
  - {send: expense.claimed, data: {claimId: C1, employee: e1, manager: m1, amount: 19.90}}
  - expect:
      calls: {step: pay, with: {body: {amount: 19.90}}}
      messages: {count: 0}
      settled: true
---
kind: test
name: the director decides when the manager is silent
mocks: [{step: pay}]
steps:
  - {send: expense.claimed, data: {claimId: C1, employee: e1, manager: m1, amount: 800}}
  - advance: 2d
  - expect:
      messages: [{to: m1}, {to: director}]
  - {operate: approve, run: expense}
  - expect:
      runs: {name: expense, status: succeeded, path: [..., manager (timed_out), ask-director, director, pay]}
---
kind: test
name: a large claim needs both
steps:
  - {send: expense.claimed, data: {claimId: C1, employee: e1, manager: m1, amount: 9000}}
  - {operate: approve, run: expense}
  - expect:
      runs: {name: expense, at: [director]}
  - {operate: reject, run: expense}
  - expect:
      messages: {to: e1, title: Claim C1 was declined}
      calls: {step: pay, count: 0}
---
kind: test
name: a claim that nobody answers lapses
steps:
  - {send: expense.claimed, data: {claimId: C1, employee: e1, manager: m1, amount: 800}}
  - advance: 7d
  - expect:
      messages: {to: e1, title: Claim C1 has lapsed}
      settled: true
---
kind: test
name: the manager settles a middling claim either way
mocks: [{step: pay, key: C1}]
steps:
  - {send: expense.claimed, data: {claimId: C1, employee: e1, manager: m1, amount: 800}}
  - {operate: approve, run: expense}
  - {send: expense.claimed, data: {claimId: C2, employee: e1, manager: m1, amount: 800}}
  - {operate: reject, run: expense}
  - expect:
      calls: {step: pay, count: 1}
      messages: [{to: e1, title: Claim C2 was declined}, {to: director, count: 0}]
