# Alert rules for a scrape job named "waybill". Most count the members that have a problem in
# Waybill's own status, so 300 shops that go offline are one alert. The label `code` names the
# problem, and docs/alerts.md says what to do about each.
groups:
  - name: waybill
    rules:
      - alert: WaybillUnreachable
        expr: up{job="waybill"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: WaybillSystemsOffline
        expr: waybill_problems{code=~"link-down|adapter-stopped"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} systems are offline ({{ $labels.tile }}, {{ $labels.code }})"

      - alert: WaybillSystemsDown
        expr: |
          waybill_problems{code=~"publication-down|system-down|delivery-failing|connector-failing"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} systems take no messages ({{ $labels.tile }}, {{ $labels.code }})"

      - alert: WaybillBacklog
        expr: waybill_problems{code=~"backlog-old|backlog-growing|queue-growing"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} backlogs are old or growing ({{ $labels.tile }}, {{ $labels.code }})"

      - alert: WaybillMessagesParked
        expr: waybill_problems{code="messages-parked"} > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} queues have parked messages"

      - alert: WaybillDiskFilling
        expr: waybill_problems{code=~"disk-filling|adapter-disk-filling"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} disks are filling ({{ $labels.tile }})"

      - alert: WaybillPublishersHeld
        expr: |
          waybill_problems{code=~"disk-full|adapter-disk-full|journal-full|database-unreachable"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Publishers are held ({{ $labels.code }})"

      - alert: WaybillNodeLost
        expr: waybill_problems{code="node-lost"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes are lost"

      - alert: WaybillCertificateExpiring
        expr: waybill_problems{code="certificate-expiring"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A certificate expires within 14 days"

      - alert: WaybillBackupFailed
        expr: waybill_problems{code="backup-failed"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A scheduled backup has failed"

      # Whatever the rules above do not name, so that a new kind of problem is never silent.
      - alert: WaybillOtherFailure
        expr: |
          waybill_problems{state="failed"} > 0
          unless on (job, instance, tile, code) ALERTS{alertname!~"WaybillOther.*", code!=""}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} in {{ $labels.tile }} have the problem {{ $labels.code }}"

      - alert: WaybillOtherWarning
        expr: |
          waybill_problems{state="warning", code!="messages-retrying"} > 0
          unless on (job, instance, tile, code) ALERTS{alertname!~"WaybillOther.*", code!=""}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} in {{ $labels.tile }} have the problem {{ $labels.code }}"

      - alert: WaybillDiskFullWithinADay
        expr: |
          predict_linear(waybill_node_disk_free_bytes[6h], 86400)
          < waybill_node_disk_reserve_bytes
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "At this rate {{ $labels.node }} holds its publishers within a day"

      - alert: WaybillMetricsIncomplete
        expr: waybill_metrics_incomplete == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A part of the cluster does not answer, and its figures are missing"

      - alert: WaybillLogReceiverDown
        expr: waybill_log_receiver_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot send its log to {{ $labels.receiver }}"

      - alert: WaybillLogGap
        expr: increase(waybill_log_lines_lost_total[15m]) > 0
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.receiver }} lacks lines of {{ $labels.node }}"
