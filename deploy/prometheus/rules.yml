# Alert rules for Baton. Gauges that come from the database are the same on every node, so they take max, not sum.
groups:
  - name: baton
    rules:
      - alert: BatonDown
        expr: up{job="baton"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: BatonStorageDown
        expr: baton_storage_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot use the database, and takes no events."
      - alert: BatonBrokerDown
        expr: baton_broker_connected == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is not connected to the broker {{ $labels.broker }}."
      - alert: BatonRunsFailing
        expr: |
          sum by (job, kind, name) (increase(baton_runs_settled_total{status=~"failed|undone|expired"}[10m]))
            / (sum by (job, kind, name) (increase(baton_runs_settled_total{status=~"succeeded|failed|undone|expired"}[10m])) >= 20)
            > 0.05
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs of {{ $labels.kind }} {{ $labels.name }} fail."
      - alert: BatonBreakerOpen
        expr: max by (job, lane) (baton_lane_breaker_open) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.lane }} is unavailable, and its calls are waiting."
      - alert: BatonLaneBehind
        expr: max by (job, lane) (baton_lane_backlog_age_seconds) > 300
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Work in {{ $labels.lane }} has waited {{ $value | humanizeDuration }}."
      - alert: BatonTimersLate
        expr: histogram_quantile(0.99, sum by (job, le) (rate(baton_timer_lag_seconds_bucket[5m]))) > 10
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Timers are served {{ $value | humanizeDuration }} late."
      - alert: BatonCommitsSlow
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(baton_commit_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Commits on {{ $labels.instance }} take {{ $value | humanizeDuration }}."
      - alert: BatonNeedsPerson
        expr: max by (job, what) (baton_needs_person{what=~"failed|dead_letters"}) > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value }} waiting for a person: {{ $labels.what }}."
      - alert: BatonEntitiesOverdue
        expr: max by (job, machine, state) (baton_state_overdue) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value }} overdue in {{ $labels.machine }}, state {{ $labels.state }}."
