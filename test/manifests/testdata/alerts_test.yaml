# For `promtool test rules`, beside the rules of config/prometheus/alerts.yaml as rules.yaml.
rule_files: [rules.yaml]
tests:
- name: a change of leader is quiet, and a long gap is not
  interval: 1m
  input_series:
  - series: sluice_drains{action="Drain",phase="Running",pod="a"}
    values: 0x10 stale
  - series: sluice_drains{action="Drain",phase="Running",pod="b"}
    values: _x13 0x17 stale
  alert_rule_test:
  - {eval_time: 25m, alertname: SluiceHasNoLeader}
  - {eval_time: 38m, alertname: SluiceHasNoLeader}
  - eval_time: 45m
    alertname: SluiceHasNoLeader
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: "No Sluice manager is leading, or Prometheus cannot scrape it. Drains stand still."}
- name: a stalled object alerts until it is dealt with
  interval: 1m
  input_series:
  - series: sluice_stalled{kind="NodeDrain",reason="NodeTimeout"}
    values: 1x10 stale
  alert_rule_test:
  - {eval_time: 4m, alertname: SluiceStalled}
  - eval_time: 6m
    alertname: SluiceStalled
    exp_alerts:
    - exp_labels: {severity: warning, kind: NodeDrain, reason: NodeTimeout}
      exp_annotations: {summary: "A NodeDrain has failed or cannot go on (NodeTimeout). Run `sluice status`."}
  - {eval_time: 12m, alertname: SluiceStalled}
- name: a budget that stays closed alerts, and a wait that was asked for does not
  interval: 1m
  input_series:
  - series: sluice_blockers{kind="Pod",reason="DisruptionBudget"}
    values: 2x40
  - series: sluice_blockers{kind="Node",reason="OutsideWindow"}
    values: 5x40
  - series: sluice_blockers{kind="Pod",reason="Surging"}
    values: 1x3 stale
  alert_rule_test:
  - {eval_time: 29m, alertname: SluiceDrainBlocked}
  - eval_time: 31m
    alertname: SluiceDrainBlocked
    exp_alerts:
    - exp_labels: {severity: warning, reason: DisruptionBudget}
      exp_annotations: {summary: "Drains have been held up by DisruptionBudget for 30 minutes. Run `sluice status`."}
- name: a forgotten node alerts, and one that waits for its window does not
  interval: 1m
  input_series:
  - series: sluice_oldest_node_seconds{phase="Drained"}
    values: 86100+60x10
  - series: sluice_oldest_node_seconds{phase="Pending"}
    values: 200000+60x10
  alert_rule_test:
  - {eval_time: 4m, alertname: SluiceNodeHeldLong}
  - eval_time: 7m
    alertname: SluiceNodeHeldLong
    exp_alerts:
    - exp_labels: {severity: info, phase: Drained}
      exp_annotations: {summary: "A node has been Drained for over a day. If its maintenance is over, run `sluice release`."}
- name: a provider that mostly fails alerts, and one that sometimes does is quiet
  interval: 1m
  input_series:
  - series: sluice_provider_calls_total{provider="AWS",operation="delete",result="error"}
    values: 0+3x30
  - series: sluice_provider_calls_total{provider="GCE",operation="inspect",result="error"}
    values: 0+1x30
  - series: sluice_provider_calls_total{provider="GCE",operation="inspect",result="ok"}
    values: 0+9x30
  alert_rule_test:
  - {eval_time: 10m, alertname: SluiceProviderFailing}
  - eval_time: 20m
    alertname: SluiceProviderFailing
    exp_alerts:
    - exp_labels: {severity: warning, provider: AWS, operation: delete}
      exp_annotations: {summary: "Most delete calls to AWS fail. Check its credentials and quota."}
- name: a machine past its repairs alerts, and one under repair does not
  interval: 1m
  input_series:
  - series: sluice_remedy_machines{policy="workers",state="Failed"}
    values: 1x10 0x10
  - series: sluice_remedy_machines{policy="workers",state="GivenUp"}
    values: 0x10 1x10
  alert_rule_test:
  - {eval_time: 10m, alertname: SluiceRepairGivenUp}
  - eval_time: 18m
    alertname: SluiceRepairGivenUp
    exp_alerts:
    - exp_labels: {severity: warning, policy: workers}
      exp_annotations: {summary: "RemedyPolicy workers could not repair a machine. Run `kubectl get machinerecords -A`."}
