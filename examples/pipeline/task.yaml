# A task pipeline: each stage makes one call, and its result moves the task on.
kind: vars
name: pipeline
values:
  worker: http://127.0.0.1:9100
---
# However many tasks there are, a node makes six calls at once. The others wait in the database.
kind: target
name: worker
host: 127.0.0.1:9100
concurrency: 6
---
kind: machine
name: task
key: payload.taskId
retain: 90d
states:
  created: {} # baton:ignore no-deadline: the caller decides when a task starts
  working:
    initial: validating
    sla: 1h
    states:
      validating: {}
      processing: {}
      finalizing: {}
  completed: {final: true}
  failed: {final: true}

transitions:
  - from: start
    event: task.created
    to: created
    set:
      input: ${payload.input}

  - from: created
    event: task.started
    to: validating
    steps: &validate
      - id: validate
        do: http
        with:
          url: ${vars.worker}/tasks/${entity.key}/validate
          body: ${data.input}
    on_done: task.validated
    on_error: task.failed

  - from: validating
    event: task.validated
    to: processing
    steps:
      - id: process
        do: http
        with:
          url: ${vars.worker}/tasks/${entity.key}/process
          body: ${data.input}
        timeout: 5m
    on_done: task.processed
    on_error: task.failed

  - from: processing
    event: task.processed
    to: finalizing
    set:
      result: ${payload.output.body}
    steps:
      - id: finalize
        do: http
        with:
          url: ${vars.worker}/tasks/${entity.key}/finalize
          body: ${data.result}
    on_done: task.finalized
    on_error: task.failed

  - {from: finalizing, event: task.finalized, to: completed}

  - from: working
    event: task.failed
    to: failed
    set:
      failedIn: ${entity.state}
      reason: ${payload.reason}

  - from: failed
    event: task.restarted
    role: operator
    to: validating
    steps: *validate
    on_done: task.validated
    on_error: task.failed
