# Run these with: baton test examples/pipeline
kind: test
name: each call moves the task on
mocks:
  - {step: process, body: {rows: 3}}
  - {action: http}
steps:
  - {send: task.created, data: {taskId: 1, input: {file: a.csv}}}
  - {send: task.started, data: {taskId: 1}}
  - expect:
      entities: {entity: task/1, path: [created, validating, processing, finalizing, completed]}
      calls:
        - {with: {body: {file: a.csv}}, count: 2}
        - {step: finalize, with: {body: {rows: 3}}}
        - {lane: "http:127.0.0.1:9100", count: 3}
      settled: true
---
kind: test
name: a failed task says why, and can be restarted
mocks:
  - {step: process, times: 1, status: 400}
  - {action: http}
steps:
  - {send: task.created, data: {taskId: 1, input: {file: a.csv}}}
  - {send: task.started, data: {taskId: 1}}
  - {fire: task.started, entity: task/1, refused: does not take}
  - expect:
      entities: {entity: task/1, state: failed, data: {failedIn: processing, reason: "step process: ... 400 ..."}}
      settled: true
  - {fire: task.restarted, entity: task/1, refused: without the role operator}
  - {fire: task.restarted, entity: task/1, role: operator}
  - expect:
      entities: {entity: task/1, state: completed}
      settled: true
