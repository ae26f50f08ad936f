kind: vars
name: v
values: {from: "2027-01-01", until: "2027-02-01", launch: "2027-01-01T00:00:00+08:00"}
---
kind: flow
name: f
on: [{event: go, when: payload.at >= "2027-01-01"}] # want warning zoneless-time
steps:
  - {id: a, if: vars.from < event.time, sleep: 1s} # want warning zoneless-time
  - {id: b, if: (payload?.at ?? "") < "2027/1/1 08:00", sleep: 1s} # want warning zoneless-time
  - {id: c, set: {late: '${filter(payload.lines, .at > "2027-01-01")}'}} # want warning zoneless-time
  - {id: d, if: payload.at > vars.launch && payload.at < "2028-01-01T00:00:00Z" && vars.from < vars.until, sleep: 1s}
  - {id: e, if: 'payload.at[:10] > vars.from && now.Format("2006-01-02") > "2027-01-01"', sleep: 1s}
  - {id: g, if: payload.day == "2027-01-01" && payload.name < "m", sleep: 1s}
  - {id: h, if: payload.birthday < "2009-01-01", sleep: 1s} # baton:ignore zoneless-time
