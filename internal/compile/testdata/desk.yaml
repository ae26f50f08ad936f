kind: machine
name: ticket
key: payload.id
retain: 90d
states:
  new:
  working:
    initial: 处理
    timeout: {after: 1h, event: stalled}
    views: {customer: open}
    states:
      处理: {sla: "${data.hours}h", defer: rated, replaces: [doing, busy]}
      review:
  done: {final: true}
transitions:
  - {from: start, event: [opened, imported, opened], to: new, set: {hours: 2}}
  - from: new
    event: taken
    to: working
    steps: &tell
      - {id: keep, set: {who: "${entity.key}"}}
      - {id: tell, do: notify, with: {name: late, to: [ann, {phone: "138 0000 1111"}], data: {was: "${steps.keep}"}}}
    on_done: told
  - {from: [working, done], event: [told, rated], when: "data.who != nil"}
  - {from: review, event: stalled, to: new, steps: *tell}
  - {from: any, event: closed, role: operator, to: done}
---
kind: flow
name: take
steps:
  - {id: take, do: fire, with: {machine: ticket, entity: "${payload.id}", type: taken}}
---
kind: contact
name: ann
phone: 13800001111
email: Ann@example.com
wecom: 007
---
kind: channel
name: robot
type: dingtalk
url: ${secrets.ROBOT}
rate: 6/m
on_unknown: resend
---
kind: channel
name: sms
type: aliyun-sms
key_id: LTAI
key_secret: ${secrets.SMS}
sign_name: Desk
---
kind: notification
name: late
on: ticket.late
to: ann
key: payload.id
overlap: skip
cancel_on: closed
quiet: {from: "22:00", to: "08:00", zone: Asia/Shanghai}
limit: {count: 2, per: 1h, over: digest}
body: ${receiver.id}, see ${ack_url}
channels:
  - {name: sms, template: T1, params: {link: "${ack_url}"}, retry: {attempts: 2}, timeout: 3s}
  - inbox
escalate:
  - {after: 10m, to: ann}
  - {after: 20m, to: "${payload.boss}", channels: robot}
