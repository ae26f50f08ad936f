kind: machine
name: doubtful
states:
  open: {sla: 1h, views: {buyer: open}} # want warning missing-view
  idle: {} # want warning no-deadline
  trap: {sla: 1h} # want warning dead-end
  island: {sla: 1h} # want warning unreachable-state
  done: {final: true}
transitions:
  - {from: start, event: begin, to: open}
  - {from: open, event: answer, when: payload.code == 1, to: idle}
  - {from: open, event: answer, when: payload.code == 2, to: trap} # want warning no-catch-all
  - {from: idle, event: finish, to: done}
  - {from: idle, event: finish, when: payload.late, to: island} # want warning hidden-row
---
kind: machine
name: never-over # want warning dead-end
states: {a: {sla: 1h}}
transitions: [{from: start, event: begin, to: a}]
---
kind: machine
name: sound
states:
  working:
    sla: 1h
    views: {buyer: busy}
    initial: open
    states: {open: {}, idle: {}, moved: {replaces: old}}
  done: {final: true, views: {buyer: done}}
transitions:
  - {from: start, event: begin, to: working}
  - {from: open, event: answer, when: payload.code == 1, to: idle}
  - {from: working, event: answer}
  - {from: idle, event: finish, role: operator, to: open}
  - {from: idle, event: finish, to: done}
  - {from: any, event: finish, to: done}
