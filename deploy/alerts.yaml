# Prometheus rules for a scrape job named holdfast. docs/operations.md says what to do about each.
groups:
  - name: holdfast
    rules:
      - alert: HoldfastDown
        expr: up{job="holdfast"} == 0 or absent(up{job="holdfast"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The gateway cannot be scraped.

      - alert: HoldfastNotReady
        expr: holdfast_ready == 0
        for: 7m # longer than a drain
        labels: {severity: critical}
        annotations:
          summary: The gateway takes no new work.

      - alert: HoldfastCrashLoop
        expr: holdfast_breaker_tripped == 1
        labels: {severity: critical}
        annotations:
          summary: The crash-loop breaker holds channels and jobs back.

      - alert: HoldfastRestartsOften
        expr: delta(holdfast_boots[1h]) > 5
        labels: {severity: warning}
        annotations:
          summary: The gateway has started over 5 times in an hour.

      - alert: HoldfastChannelDown
        expr: holdfast_channels_not_up > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A channel is not up.

      - alert: HoldfastConfigRejected
        expr: holdfast_config_rejected == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The config file is invalid, and its last good version is in effect.

      - alert: HoldfastActorFault
        expr: holdfast_actor_faults > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An actor cannot run, and its work waits.

      - alert: HoldfastTenantTroubled
        expr: holdfast_tenants_troubled > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A hosted tenant cannot run.

      # These two are often counted at a boot, before its first scrape, where increase() alone sees nothing.
      - alert: HoldfastSessionTombstoned
        expr: |
          increase(holdfast_session_recovery_total{outcome="tombstoned"}[30m]) > 0
          or (holdfast_session_recovery_total{outcome="tombstoned"} > 0 and on (job, instance) time() - process_start_time_seconds < 1800)
        labels: {severity: warning}
        annotations:
          summary: A turn has spent its attempts, and its session takes no messages.

      - alert: HoldfastReplyUndelivered
        expr: |
          increase(holdfast_deliveries_total{result=~"failed|expired|unknown"}[30m]) > 0
          or (holdfast_deliveries_total{result=~"failed|expired|unknown"} unless holdfast_deliveries_total offset 30m)
        labels: {severity: warning}
        annotations:
          summary: A reply has failed, has expired or may not have arrived.

      - alert: HoldfastModelFailing
        expr: |
          sum by (job, instance, provider) (rate(holdfast_model_requests_total{outcome!~"ok|cancelled"}[10m]))
          / sum by (job, instance, provider) (rate(holdfast_model_requests_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the requests to {{ $labels.provider }} fail.

      - alert: HoldfastTurnsWaiting
        expr: holdfast_turns_waiting > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Sessions have waited for a turn slot for 15 minutes on end.

      - alert: HoldfastSlowCommits
        expr: histogram_quantile(0.99, sum by (job, instance, le) (rate(holdfast_commit_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One commit in a hundred takes over half a second.
