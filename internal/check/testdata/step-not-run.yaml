kind: flow
name: skipped
steps:
  - {id: a, if: payload.x, set: {v: 1}}
  - {id: b, set: {v: "${steps.a.v}"}} # want error step-not-run
---
kind: flow
name: failed
steps:
  - {id: a, do: emit, with: {type: t}, on_error: end}
output: ${steps.a.id} # want error step-not-run
---
kind: flow
name: jumped-over
steps:
  - {id: s, switch: [{when: payload.x, next: b}]}
  - {id: a, set: {v: 1}}
  - {id: b, if: steps.a.v > 0, sleep: 1s} # want error step-not-run
---
kind: flow
name: first-pass
steps:
  - {id: a, set: {v: "${steps.b.v}"}} # want error step-not-run
  - {id: b, set: {v: 1}}
  - {id: nap, sleep: 1s, next: a}
---
kind: flow
name: inside-an-item
steps:
  - {id: all, each: payload.list, steps: [{id: a, do: emit, with: {type: t}}]}
  - {id: b, set: {v: "${steps.a.id}"}} # want error step-not-run
---
kind: flow
name: sibling
steps:
  - id: both
    parallel:
      x: [{id: a, do: http, with: {url: "http://127.0.0.1/"}}]
      y: [{id: b, do: emit, with: {type: "${steps.a.body}"}}] # want error step-not-run
---
kind: flow
name: guarded
steps:
  - {id: a, if: payload.x, set: {v: 1}}
  - {id: default, set: {v: "${steps.a.v ?? 0}", w: "${steps.a?.v}"}}
  - {id: asked, if: '"a" in steps', set: {v: "${steps.a.v}"}}
  - {id: same-condition, if: payload.x, set: {v: "${steps.a.v}"}}
  - {id: related-condition, if: payload.y > 0, set: {v: "${steps.a.v}"}}
  - {id: lazy, if: payload.x && steps.a.v > 0, set: {v: "${payload.x ? steps.a.v : 0}"}}
  - {id: leave, switch: [{when: not payload.x, next: end}, {when: steps.a.v > 1, next: end}]}
  - {id: after, set: {v: "${steps.a.v}"}}
---
kind: flow
name: cases-cover-all
steps:
  - {id: s, switch: [{when: payload.x > 0, next: a}, {when: payload.x <= 0, next: end}], next: b}
  - {id: a, set: {v: 1}}
  - {id: b, set: {v: "${steps.a.v}"}}
---
kind: flow
name: in-order
steps:
  - id: both
    parallel:
      x: [{id: a, do: http, with: {url: "http://127.0.0.1/"}, undo: {do: emit, with: {type: "${steps.a.body}"}}}] # want warning undo-needs-output
      y: [{id: nap, sleep: 1h}, {id: b, do: emit, with: {type: "${steps.a.body}"}}]
  - id: all
    each: steps.a.body
    steps:
      - {id: c, do: emit, with: {type: "${steps.b.type}"}}
      - {id: d, do: emit, with: {type: "${steps.c.type}"}}
  - {id: count, set: {v: "${(steps.count.v ?? 0) + len(steps.all)}"}}
  - {id: again, switch: [{when: data.v < 3, next: count}]}
