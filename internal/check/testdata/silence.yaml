kind: flow
name: in-place
steps:
  - {id: a, fail: "no # baton:ignore nonsense"}
  - {id: b, sleep: 1s} # baton:ignore unreachable-step: kept for a migration
  # baton:ignore hidden-rule, unreachable-step
  # Another comment.
  - id: c
    switch:
      - {when: payload.x, next: end}
      - {when: payload.x, next: end}
  # baton:ignore no-deadline
  - {id: d, sleep: 1s} # want warning unreachable-step
  # baton:ignore unreachable-stpe: a slip # want warning unknown-code
  - {id: e, sleep: 1s} # want warning unreachable-step
---
# baton:ignore unreachable-step: everywhere in this document
kind: flow
name: whole
steps:
  - {id: a, fail: no}
  - {id: b, sleep: 1s}
---
kind: flow
name: errors-stay
steps:
  # baton:ignore unknown-step
  - {id: a, sleep: 1s, next: nowhere} # want error unknown-step
