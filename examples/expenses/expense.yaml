# An expense claim. A small one is paid at once, and any other goes to the manager.
# The director decides if the manager is silent for two days, and has the last word on a large one.
kind: vars
name: expenses
values:
  payroll: https://payroll.example.com
  small_claim: 100
  large_claim: 5000
---
kind: contact
name: director
---
kind: flow
name: expense
key: payload.claimId
overlap: skip
on: expense.claimed
cancel_on: expense.withdrawn
input:
  type: object
  required: [claimId, employee, manager, amount]
  properties:
    claimId: {type: string}
    employee: {type: string}
    manager: {type: string}
    amount: {type: number, exclusiveMinimum: 0}
steps:
  - id: size
    switch:
      - {when: payload.amount <= vars.small_claim, next: pay}
      - next: ask-manager

  - id: ask-manager
    do: notify
    with:
      name: expense-news
      to: {id: "${payload.manager}"}
      data: {claimId: "${payload.claimId}", news: needs your decision}
  - id: manager
    approve:
      title: Pay ${payload.employee} ${payload.amount}?
    timeout: 2d
    on_timeout: ask-director
    on_error: decline
  - id: enough
    switch:
      - {when: payload.amount < vars.large_claim, next: pay}
      - next: ask-director

  - id: ask-director
    do: notify
    with:
      name: expense-news
      to: director
      data: {claimId: "${payload.claimId}", news: needs your decision}
  - id: director
    approve:
      title: Pay ${payload.employee} ${payload.amount}?
    timeout: 5d
    on_error: decline

  - id: pay
    do: http
    with:
      url: ${vars.payroll}/payments
      body: {employee: "${payload.employee}", amount: "${payload.amount}"}
    # One payment for a claim, even if it is sent in again.
    idempotency_key: claim-${payload.claimId}
    next: end

  - id: decline
    do: notify
    with:
      name: expense-news
      to: {id: "${payload.employee}"}
      data:
        claimId: ${payload.claimId}
        news: "${error.timeout ? 'has lapsed' : 'was declined'}"
---
kind: notification
name: expense-news
title: Claim ${payload.claimId} ${payload.news}
channels: [inbox]
