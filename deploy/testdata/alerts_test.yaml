rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a drain raises nothing, and a full disk does
    interval: 1m
    input_series:
      - {series: 'holdfast_ready{job="holdfast"}', values: 1 0x5 1 0x20}
    alert_rule_test:
      - {alertname: HoldfastNotReady, eval_time: 6m}
      - alertname: HoldfastNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: holdfast, severity: critical}
            exp_annotations: {summary: The gateway takes no new work.}

  - name: the first failed reply counts, though its series is new
    interval: 1m
    input_series:
      - {series: 'holdfast_deliveries_total{result="sent"}', values: 1+1x90}
      - {series: 'holdfast_deliveries_total{result="failed"}', values: _x40 1x50}
    alert_rule_test:
      - {alertname: HoldfastReplyUndelivered, eval_time: 39m}
      - alertname: HoldfastReplyUndelivered
        eval_time: 41m
        exp_alerts:
          - exp_labels: {result: failed, severity: warning}
            exp_annotations: {summary: "A reply has failed, has expired or may not have arrived."}
      - {alertname: HoldfastReplyUndelivered, eval_time: 80m}

  - name: a tombstone from before a boot's first scrape counts
    interval: 1m
    input_series:
      - {series: 'holdfast_session_recovery_total{job="holdfast",outcome="tombstoned"}', values: 1x60}
      - {series: 'process_start_time_seconds{job="holdfast"}', values: 0x60}
    alert_rule_test:
      - alertname: HoldfastSessionTombstoned
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: holdfast, outcome: tombstoned, severity: warning}
            exp_annotations: {summary: "A turn has spent its attempts, and its session takes no messages."}
      - {alertname: HoldfastSessionTombstoned, eval_time: 40m}
