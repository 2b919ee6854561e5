# List this file under `rule_files` in prometheus.yml.
groups:
  - name: flowhawk
    rules:
      - alert: FlowhawkDown
        # The second half finds sensors in a job of any name.
        expr: up{job="flowhawk"} == 0 or (up == 0 and on (job, instance) last_over_time(flowhawk_build_info[1d]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} does not answer; see `systemctl status flowhawk`"

      - alert: FlowhawkBlind
        expr: flowhawk_interface_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} is blind: {{ $labels.interface }} is down or absent"

      - alert: FlowhawkSilent
        expr: increase(flowhawk_packets_total[5m]) == 0 and flowhawk_interface_up == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} sees no packets on {{ $labels.interface }}; check `interfaces` and `filter`"

      - alert: FlowhawkDropping
        expr: >-
          rate(flowhawk_packets_dropped_total[5m])
          / (rate(flowhawk_packets_total[5m]) + rate(flowhawk_packets_dropped_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} drops {{ $value | humanizePercentage }} of the packets on {{ $labels.interface }}"

      - alert: FlowhawkTableFull
        expr: rate(flowhawk_table_evictions_total{table="connections"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} ends connections early; if there is no flood, raise `limits.connections`"

      - alert: FlowhawkOutputDown
        expr: flowhawk_output_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} cannot reach {{ $labels.output }}; `flowhawk status` says why"

      - alert: FlowhawkLosingAlerts
        expr: increase(flowhawk_alerts_lost_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} loses alerts: the queue for {{ $labels.output }} is full"

      - alert: FlowhawkReloadFailed
        expr: flowhawk_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} refused its new settings and would not restart; run `flowhawk check-config`"

      - alert: FlowhawkUnderAttack
        # Scans from outside are of low severity, since a public address gets them all day.
        expr: sum without (severity) (increase(flowhawk_alerts_total{severity=~"high|critical"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "flowhawk on {{ $labels.instance }} reports an attack of class {{ $labels.class }}; see `flowhawk alerts`"
