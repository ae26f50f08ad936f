# Run with: promtool test rules rules_test.yml
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'baton_runs_settled_total{job="baton", kind="flow", name="busy", status="succeeded"}', values: 0+9x30}
      - {series: 'baton_runs_settled_total{job="baton", kind="flow", name="busy", status="failed"}', values: 0+1x30}
      # Half of these fail, and they are too few to page for.
      - {series: 'baton_runs_settled_total{job="baton", kind="flow", name="rare", status="succeeded"}', values: 0+0.1x30}
      - {series: 'baton_runs_settled_total{job="baton", kind="flow", name="rare", status="failed"}', values: 0+0.1x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: BatonRunsFailing
        exp_alerts:
          - exp_labels: {severity: page, job: baton, kind: flow, name: busy}
            exp_annotations: {summary: 10% of the runs of flow busy fail.}
