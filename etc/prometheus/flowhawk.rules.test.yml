# promtool test rules flowhawk.rules.test.yml
# In each case the instance `bad` must alert, and `good` must not.
rule_files: [flowhawk.rules.yml]
tests:
  - name: a sensor that stops answering is down, in a job of any name, and other exporters are not
    interval: 1m
    input_series:
      - {series: 'up{job="flowhawk", instance="bad"}', values: 0x10}
      - {series: 'up{job="flowhawk", instance="good"}', values: 1x8 0 1}
      - {series: 'up{job="pods", instance="bad"}', values: 1 1 0x8}
      - {series: 'flowhawk_build_info{job="pods", instance="bad", version="1"}', values: 1 1 stale}
      - {series: 'up{job="node", instance="good"}', values: 0x10}
    alert_rule_test:
      - eval_time: 9m
        alertname: FlowhawkDown
        exp_alerts:
          - exp_labels: {job: flowhawk, instance: bad, severity: critical}
            exp_annotations: &down {summary: "flowhawk on bad does not answer; see `systemctl status flowhawk`"}
          - exp_labels: {job: pods, instance: bad, severity: critical}
            exp_annotations: *down

  - name: a link that stays down is blind, and one that flaps is not
    interval: 1m
    input_series:
      - {series: 'flowhawk_interface_up{instance="bad", interface="wg0"}', values: 1 0x5}
      - {series: 'flowhawk_interface_up{instance="good", interface="wg0"}', values: 1x4 0 1}
    alert_rule_test:
      - eval_time: 5m
        alertname: FlowhawkBlind
        exp_alerts:
          - exp_labels: {instance: bad, interface: wg0, severity: critical}
            exp_annotations: {summary: "flowhawk on bad is blind: wg0 is down or absent"}

  - name: a link that is up and carries nothing is silent
    interval: 1m
    input_series:
      - {series: 'flowhawk_interface_up{instance="bad", interface="ens3"}', values: 1x40}
      - {series: 'flowhawk_packets_total{instance="bad", interface="ens3"}', values: 7x40}
      - {series: 'flowhawk_interface_up{instance="good", interface="ens3"}', values: 1x40}
      - {series: 'flowhawk_packets_total{instance="good", interface="ens3"}', values: 0+1x40}
    alert_rule_test:
      - eval_time: 40m
        alertname: FlowhawkSilent
        exp_alerts:
          - exp_labels: {instance: bad, interface: ens3, severity: warning}
            exp_annotations: {summary: "flowhawk on bad sees no packets on ens3; check `interfaces` and `filter`"}

  - name: dropping more than one packet in a hundred
    interval: 1m
    input_series:
      - {series: 'flowhawk_packets_total{instance="bad", interface="ens3"}', values: 0+900x20}
      - {series: 'flowhawk_packets_dropped_total{instance="bad", interface="ens3"}', values: 0+100x20}
      - {series: 'flowhawk_packets_total{instance="good", interface="ens3"}', values: 0+900x20}
      - {series: 'flowhawk_packets_dropped_total{instance="good", interface="ens3"}', values: 0+1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: FlowhawkDropping
        exp_alerts:
          - exp_labels: {instance: bad, interface: ens3, severity: warning}
            exp_annotations: {summary: "flowhawk on bad drops 10% of the packets on ens3"}

  - name: evictions that go on, but not those of one burst
    interval: 1m
    input_series:
      - {series: 'flowhawk_table_evictions_total{instance="bad", table="connections"}', values: 0+50x20}
      - {series: 'flowhawk_table_evictions_total{instance="good", table="connections"}', values: 0x16 900x3}
    alert_rule_test:
      - eval_time: 20m
        alertname: FlowhawkTableFull
        exp_alerts:
          - exp_labels: {instance: bad, table: connections, severity: warning}
            exp_annotations:
              summary: "flowhawk on bad ends connections early; if there is no flood, raise `limits.connections`"

  - name: a receiver stays away until its queue overflows
    interval: 1m
    input_series:
      - {series: 'flowhawk_output_up{instance="bad", output="syslog1-tls"}', values: 0x10}
      - {series: 'flowhawk_alerts_lost_total{instance="bad", output="syslog1-tls"}', values: 0x8 3 9}
      - {series: 'flowhawk_output_up{instance="good", output="syslog1-tls"}', values: 1x8 0 0}
      - {series: 'flowhawk_alerts_lost_total{instance="good", output="syslog1-tls"}', values: 4x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: FlowhawkOutputDown
        exp_alerts:
          - exp_labels: {instance: bad, output: syslog1-tls, severity: warning}
            exp_annotations: {summary: "flowhawk on bad cannot reach syslog1-tls; `flowhawk status` says why"}
      - eval_time: 10m
        alertname: FlowhawkLosingAlerts
        exp_alerts:
          - exp_labels: {instance: bad, output: syslog1-tls, severity: critical}
            exp_annotations: {summary: "flowhawk on bad loses alerts: the queue for syslog1-tls is full"}

  - name: a refused reload that nobody puts right
    interval: 1m
    input_series:
      - {series: 'flowhawk_reload_failed{instance="bad"}', values: 0 1x9}
      - {series: 'flowhawk_reload_failed{instance="good"}', values: 0 1 0x8}
    alert_rule_test:
      - eval_time: 10m
        alertname: FlowhawkReloadFailed
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: "flowhawk on bad refused its new settings and would not restart; run `flowhawk check-config`"

  - name: a flood is an attack, and a scan from outside is routine
    interval: 1m
    input_series:
      - {series: 'flowhawk_alerts_total{instance="bad", class="dos", severity="high"}', values: 0x4 1x25}
      - {series: 'flowhawk_alerts_total{instance="good", class="probe", severity="low"}', values: 0+5x30}
    alert_rule_test:
      - eval_time: 6m
        alertname: FlowhawkUnderAttack
        exp_alerts:
          - exp_labels: {instance: bad, class: dos, severity: critical}
            exp_annotations: {summary: "flowhawk on bad reports an attack of class dos; see `flowhawk alerts`"}
      - {eval_time: 25m, alertname: FlowhawkUnderAttack, exp_alerts: []}
