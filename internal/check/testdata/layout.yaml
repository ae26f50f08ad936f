kind: flow
name: f
steps:
  - {id: a, set: {day: '${now.Format("yyyy-MM-dd")}'}} # want error layout
  - {id: b, if: 'date(payload.day, "%Y-%m-%d", "UTC") < now', sleep: 1s} # want error layout
  - {id: c, set: {day: 'on ${fromUnix(0).Format("yyyy年MM月")}'}} # want error layout
  - {id: d, set: {day: '${now.Format("2006-01-02")} ${now.Format(payload.layout)}'}}
---
kind: vars
name: v
values:
  epoch: ${fromUnix(0).Format("yyyy")} # want error layout
