# Alertmanager posts each group of alerts here. Baton tells whoever is on call,
# goes up to the lead while nobody acknowledges, and stops when the group resolves.
kind: hook
name: alertmanager
token: ${secrets.ALERTMANAGER_TOKEN}
type: '"alertmanager." + body.status'
# A resolution that is posted twice is one event. A firing has no id: see the README.
id: |
  body.status == "resolved" ? join([body.groupKey, body.alerts[0].fingerprint, body.alerts[0].endsAt], " ") : nil
payload: |
  {
    group: body.groupKey,
    alert: body.commonLabels?.alertname ?? "Several alerts",
    summary: body.commonAnnotations?.summary ?? "See Alertmanager for the details."
  }
---
kind: vars
name: oncall
values:
  escalate_after: 10m
---
kind: contact
name: on-call
id: on-call
---
kind: contact
name: lead
id: lead
---
kind: notification
name: page
on: [{event: alertmanager.firing}]
key: payload.group
# Alertmanager posts a group again while it fires. That must not begin a second escalation.
overlap: skip
cancel_on: [alertmanager.resolved]
to: on-call
title: ${payload.alert} is firing
body: "${payload.summary} Acknowledge: ${ack_url}"
channels: [inbox]
escalate:
  - after: ${vars.escalate_after}
    to: lead
  - after: 30m
    to: [on-call, lead]
---
kind: notification
name: all-clear
on: [{event: alertmanager.resolved}]
key: payload.group
to: on-call
title: ${payload.alert} has resolved
body: Nothing more needs doing.
channels: [inbox]
