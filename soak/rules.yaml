# The soak fills in each word in capitals. Requests hold the edition and the time, so one that is made anew shows.
kind: broker
name: main
url: ${secrets.AMQP_URL}
queues: [{name: soak, bind: ["#"]}]
---
kind: flow
name: note
key: payload.key
on: [{event: note}]
steps:
  - {id: keep, set: {edition: EDITION}}
---
kind: flow
name: order
key: payload.key
on: [{event: order}]
steps:
  - id: reserve
    do: http
    with: {url: "TARGET/reserve/${event.id}", body: {edition: EDITION, at: "${now}"}}
    retry: {attempts: 20, max_backoff: 2s}
  - {id: paid, wait: {event: payment}, timeout: 1h}
  - {id: pack, sleep: 200ms}
  - id: ship
    do: http
    with: {url: "TARGET/ship/${steps.paid.id}", body: {edition: EDITION, at: "${now}"}}
    retry: {attempts: 20, max_backoff: 2s}
---
kind: flow
name: job
key: payload.key
overlap: queue
on: [{event: job}]
steps:
  - id: work
    do: http
    with:
      url: TARGET/job/${event.id}
      body: {line: "${payload.key}", place: "${payload.place}", edition: EDITION, at: "${now}"}
    retry: {attempts: 20, max_backoff: 2s}
---
kind: flow
name: tick
enabled: TICKING
key: string(event.time)
on: [{cron: "@every 1s"}]
steps:
  - {id: keep, set: {edition: EDITION}}
---
kind: machine
name: parcel
key: payload.key
states: {depot: {}, van: {}, door: {}}
transitions:
  - {from: start, event: label, to: depot, set: {moves: 0}}
  - {from: depot, event: carry, to: van, OUTBOX}
  - {from: van, event: carry, to: door, OUTBOX}
  - {from: door, event: carry, to: depot, OUTBOX}
  - {from: van, event: recall, to: depot, OUTBOX}
---
kind: channel
name: hook
type: webhook
url: TARGET/notice
---
kind: notification
name: notice
key: payload.key
on: [{event: notice}]
title: ${event.id}
body: Edition EDITION, at ${now}
channels: [hook]
