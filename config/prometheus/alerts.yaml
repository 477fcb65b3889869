apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: sluice
  namespace: sluice-system
spec:
  groups:
  - name: sluice
    rules:
    - alert: SluiceHasNoLeader
      expr: absent(sluice_drains)
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: No Sluice manager is leading, or Prometheus cannot scrape it. Drains stand still.
    - alert: SluiceStalled
      expr: max by (kind, reason) (sluice_stalled) > 0
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: A {{ $labels.kind }} has failed or cannot go on ({{ $labels.reason }}). Run `sluice status`.
    - alert: SluiceDrainBlocked
      expr: max by (reason) (sluice_blockers{reason!~"Paused|OutsideWindow|WaitingForCompletion"}) > 0
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: Drains have been held up by {{ $labels.reason }} for 30 minutes. Run `sluice status`.
    - alert: SluiceNodeHeldLong
      expr: max by (phase) (sluice_oldest_node_seconds{phase=~"Cordoned|Drained"}) > 24 * 3600
      labels:
        severity: info
      annotations:
        summary: A node has been {{ $labels.phase }} for over a day. If its maintenance is over, run `sluice release`.
    - alert: SluiceProviderFailing
      expr: |
        sum by (provider, operation) (rate(sluice_provider_calls_total{result="error"}[15m]))
          / sum by (provider, operation) (rate(sluice_provider_calls_total[15m])) > 0.5
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Most {{ $labels.operation }} calls to {{ $labels.provider }} fail. Check its credentials and quota.
    - alert: SluiceRepairGivenUp
      expr: max by (policy) (sluice_remedy_machines{state="GivenUp"}) > 0
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: RemedyPolicy {{ $labels.policy }} could not repair a machine. Run `kubectl get machinerecords -A`.
