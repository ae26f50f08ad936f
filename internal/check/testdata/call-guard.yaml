kind: flow
name: caller
steps:
  - {id: a, call: one-at-a-time} # want error call-guard
  - {id: b, call: queued} # want error call-guard
  - {id: c, call: once} # want error call-guard
  - {id: d, call: cancellable} # want error call-guard
  - {id: e, call: free}
---
{kind: flow, name: one-at-a-time, concurrency: 1}
---
{kind: flow, name: queued, key: payload.id, overlap: queue}
---
{kind: flow, name: once, key: payload.id, overlap: skip}
---
{kind: flow, name: cancellable, key: payload.id, cancel_on: closed}
---
{kind: flow, name: free, key: payload.id, overlap: allow}
