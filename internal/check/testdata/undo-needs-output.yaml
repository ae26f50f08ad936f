kind: flow
name: f
steps:
  - id: a
    do: http
    with: {url: "http://shop.test/"}
    undo: {do: http, with: {url: "http://shop.test/${steps.a.body.id}"}} # want warning undo-needs-output
  - id: b
    do: http
    with: {url: "http://shop.test/"}
    undo: {do: emit, with: {type: t, data: "${steps.b.body?.id}"}} # want warning undo-needs-output
  - id: c
    do: http
    with: {url: "http://shop.test/"}
    undo: {do: http, with: {url: "http://shop.test/${steps.a.body.id}", body: ["${steps.c?.body?.id}", "${steps.c.body.id ?? 0}"]}}
  - id: d
    do: emit
    with: {type: t}
    undo: {do: emit, with: {type: t, data: "${steps.d.id}"}}
  - id: e # baton:ignore undo-needs-output: a person looks it up
    do: http
    with: {url: "http://shop.test/"}
    undo: {do: http, with: {url: "http://shop.test/${steps.e.body.id}"}}
