# Prometheus alert rules: add this file to `rule_files`.
groups:
  - name: docmill
    rules:
      - alert: DocmillDeadLetters
        # Every process reports the same ledger, so its copies are not added up.
        expr: max(docmill_dead_letters) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} dead letters wait."
          description: See `docmill status` for their causes, then run `docmill retry`.

      - alert: DocmillSlowQueries
        expr: histogram_quantile(0.95, sum by (le) (rate(docmill_query_seconds_bucket[5m]))) > 4
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The p95 of queries is {{ $value | humanizeDuration }}."
