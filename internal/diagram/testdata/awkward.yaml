# Text that means something to Mermaid, Markdown or HTML, in every place that is drawn.
kind: flow
name: '订单 "A" | <b>x'
description: |
  # <script>alert(1)</script> [a](http://x.example) *b* `c`
  ```
on:
  - event: a|b.#
    when: payload.a == "x]" || payload.b < 3
steps:
  - id: 'end; %% "q"'
    do: http
    with: {url: "https://me:hunter2@shop.example.com/a_b_/[x]?token=hunter2"}
    on_error: subgraph
  - id: 1. <img src=x onerror=alert(1)>
    parallel:
      end: [{id: "- `a` **b** $$x$$", do: emit, with: {type: "fa:fa-user &amp; #35;"}}]
      www.example.com: [{id: direction LR, sleep: 1s}]
  - id: subgraph
    if: payload.s == "a --> b {c}"
    approve: "同意吗？(是|否)\nend"
    timeout: 1h
---
kind: machine
name: state
states:
  end: {label: 'direction LR "x" {y}', sla: 1h}
  "[*]":
    label: <i>父</i>
    initial: "a --> b: c"
    sla: 1h
    states:
      "a --> b: c": {label: "<<fork>> note; style a:#f00;"}
  classDef: {final: true}
transitions:
  - {from: start, event: "a:b;c", to: end}
  - {from: end, event: 去|往, when: 'payload.x == "%%{init}%%" || payload.y > 1', to: "[*]"}
  - {from: any, event: end, to: classDef, steps: [{id: loop, do: emit, with: {type: end}}]}
  - {from: any, event: ping}
