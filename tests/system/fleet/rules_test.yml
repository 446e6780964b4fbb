# promtool test rules rules_test.yml
# Samples are a minute apart, so a counter that gains 60 is a full engine.
rule_files: [../../../tools/deploy/rules.yml]

tests:
  - name: an engine is saturated from 95%, after 15 minutes
    interval: 1m
    input_series:
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="ccs0"}', values: 0+57.6x30}
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="rcs0"}', values: 0+56.4x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: ZesEngineSaturated}
      - eval_time: 25m
        alertname: ZesEngineSaturated
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: d, engine: ccs0}
            exp_annotations: {summary: ccs0 of d on a is 96% busy}

  # Each engine is a case. All but `entitled` give both functions an eighth.
  - name: a neighbour is noisy only on a full engine, at twice its entitlement and past its fair part
    interval: 1m
    input_series:
      - {series: 'zes_function_info{instance="a",device="d",function="1",address="x",owner_kind="vm",owner="llm"}', values: 1x30}
      - {series: 'zes_function_info{instance="a",device="d",function="2",address="y"}', values: 1x30}
      # 65% and 35%: 1.3 times the fair part.
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="noisy"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="noisy",function="1"}', values: 0+39x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="noisy",function="2"}', values: 0+21x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="noisy",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="noisy",function="2"}', values: 0+7.5x30}
      # The same from a function that has no known owner.
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="nameless"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="nameless",function="1"}', values: 0+21x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="nameless",function="2"}', values: 0+39x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="nameless",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="nameless",function="2"}', values: 0+7.5x30}
      # 60% and 40%: 1.2 times the fair part.
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="fair"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="fair",function="1"}', values: 0+36x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="fair",function="2"}', values: 0+24x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="fair",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="fair",function="2"}', values: 0+7.5x30}
      # 99.9% and 0.1%: nobody else wants the engine.
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="alone"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="alone",function="1"}', values: 0+59.94x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="alone",function="2"}', values: 0+0.06x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="alone",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="alone",function="2"}', values: 0+7.5x30}
      # 80% and 10%: the engine has room.
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="room"}', values: 0+54x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="room",function="1"}', values: 0+48x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="room",function="2"}', values: 0+6x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="room",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="room",function="2"}', values: 0+7.5x30}
      # 90% and 10%, of a half each: 1.8 times the entitlement.
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="entitled"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="entitled",function="1"}', values: 0+54x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="entitled",function="2"}', values: 0+6x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="entitled",function="1"}', values: 0+30x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="entitled",function="2"}', values: 0+30x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: ZesNoisyNeighbour}
      - eval_time: 20m
        alertname: ZesNoisyNeighbour
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: d, engine: noisy, function: "1", owner_kind: vm, owner: llm}
            exp_annotations:
              summary: llm (function 1) takes 520% of its entitlement on noisy of d on a, which others want too
          - exp_labels: {severity: warning, instance: a, device: d, engine: nameless, function: "2"}
            exp_annotations:
              summary: An unknown owner (function 2) takes 520% of its entitlement on nameless of d on a, which others want too

  - name: with known waits, only a starved function that waits long makes its neighbour noisy
    interval: 1m
    input_series:
      - {series: 'zes_function_info{instance="a",device="d",function="1",owner="bake"}', values: 1x30}
      - {series: 'zes_function_info{instance="a",device="d",function="2",owner="desk"}', values: 1x30}
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="stutter"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="stutter",function="1"}', values: 0+54x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="stutter",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_wait_seconds{instance="a",device="d",engine="stutter",function="1"}', values: 0.1x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="stutter",function="2"}', values: 0+6x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="stutter",function="2"}', values: 0+7.5x30}
      - {series: 'zes_function_wait_seconds{instance="a",device="d",engine="stutter",function="2"}', values: 0.1x30}
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="cured"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="cured",function="1"}', values: 0+45x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="cured",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_wait_seconds{instance="a",device="d",engine="cured",function="1"}', values: 0.004x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="cured",function="2"}', values: 0+15x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="cured",function="2"}', values: 0+7.5x30}
      - {series: 'zes_function_wait_seconds{instance="a",device="d",engine="cured",function="2"}', values: 0.004x30}
      - {series: 'zes_engine_busy_seconds_total{instance="a",device="d",engine="batch"}', values: 0+60x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="batch",function="1"}', values: 0+30x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="batch",function="1"}', values: 0+7.5x30}
      - {series: 'zes_function_wait_seconds{instance="a",device="d",engine="batch",function="1"}', values: 0.1x30}
      - {series: 'zes_function_busy_seconds_total{instance="a",device="d",engine="batch",function="2"}', values: 0+30x30}
      - {series: 'zes_function_entitled_seconds_total{instance="a",device="d",engine="batch",function="2"}', values: 0+7.5x30}
      - {series: 'zes_function_wait_seconds{instance="a",device="d",engine="batch",function="2"}', values: 0.1x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: ZesLongWait
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: d, engine: stutter, function: "2", owner: desk}
            exp_annotations:
              summary: desk (function 2) waits up to 100ms for stutter of d on a; run zes-top advise there
      - eval_time: 20m
        alertname: ZesNoisyNeighbour
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: d, engine: stutter, function: "1", owner: bake}
            exp_annotations:
              summary: bake (function 1) takes 720% of its entitlement on stutter of d on a, which others want too

  - name: an owner's load adds up over hosts, through a restart
    interval: 1m
    input_series:
      - {series: 'zes_owner_busy_seconds_total{instance="a",class="compute",owner_kind="vm",owner="web"}', values: 0+30x10}
      - {series: 'zes_owner_busy_seconds_total{instance="b",class="compute",owner_kind="vm",owner="web"}', values: 0+15x7 15+15x2}
    promql_expr_test:
      - expr: owner:zes_busy_seconds:rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'owner:zes_busy_seconds:rate5m{class="compute",owner_kind="vm",owner="web"}', value: 0.75}

  - name: a lost device stays lost when the exporter restarts without it
    interval: 1m
    input_series:
      - {series: 'zes_exporter_info{instance="a",version="1"}', values: 1x30}
      - {series: 'zes_device_up{instance="a",device="good"}', values: 1x30}
      - {series: 'zes_device_health{instance="a",device="good",state="ok"}', values: 1x30}
      - {series: 'zes_device_up{instance="a",device="d"}', values: 1x4 0x5 stale}
      - {series: 'zes_device_health{instance="a",device="d",state="lost",reason="unbound"}', values: _x5 1x5 stale}
    alert_rule_test:
      - {eval_time: 6m, alertname: ZesDeviceLost}
      - eval_time: 8m
        alertname: ZesDeviceLost
        exp_alerts: &lost
          - exp_labels: {severity: critical, instance: a, device: d}
            exp_annotations: {summary: d on a is lost}
      - {eval_time: 12m, alertname: ZesDeviceLost, exp_alerts: *lost}

  - name: a silent exporter is down, and its devices are not lost
    interval: 1m
    input_series:
      - {series: 'up{job="zes",instance="a"}', values: 1x4 0x20}
      - {series: 'zes_exporter_info{job="zes",instance="a"}', values: 1x4 stale}
      - {series: 'zes_device_up{job="zes",instance="a",device="d"}', values: 1x4 stale}
      - {series: 'up{job="other",instance="a"}', values: 0x25}
    alert_rule_test:
      - {eval_time: 15m, alertname: ZesDeviceLost}
      - {eval_time: 8m, alertname: ZesExporterDown}
      - eval_time: 15m
        alertname: ZesExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, job: zes, instance: a}
            exp_annotations: {summary: zes-top on a does not answer}

  - name: missing rights are told with their reason
    interval: 1m
    input_series:
      - {series: 'zes_device_health{instance="a",device="d",state="denied",reason="no perf"}', values: 1x10}
      - {series: 'zes_device_health{instance="a",device="good",state="ok"}', values: 1x10}
      - {series: 'zes_device_health{instance="a",device="idle",state="unobserved",reason="idle"}', values: 1x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: ZesDeviceUnmeasured
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: d, state: denied, reason: no perf}
            exp_annotations: {summary: "d on a is not measured: no perf"}

  - name: hidden owners are told, and other warnings are not
    interval: 1m
    input_series:
      - {series: 'zes_device_warning{instance="a",device="d",topic="owners",reason="no right"}', values: 1x10}
      - {series: 'zes_device_warning{instance="a",device="d",topic="entitlement",reason="old"}', values: 1x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: ZesOwnersHidden
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: d, topic: owners, reason: no right}
            exp_annotations: {summary: "VFs of d on a are billed to nobody: no right"}

  - name: an exporter that repeats one sample is stalled, and one that is gone is not
    interval: 1m
    input_series:
      - {series: 'zes_last_sample_timestamp_seconds{instance="stuck"}', values: 0+60x4 240x15}
      - {series: 'zes_last_sample_timestamp_seconds{instance="good"}', values: 0+60x20}
      - {series: 'zes_last_sample_timestamp_seconds{instance="gone"}', values: 0+60x10 stale}
    alert_rule_test:
      - {eval_time: 10m, alertname: ZesSamplingStalled}
      - eval_time: 16m
        alertname: ZesSamplingStalled
        exp_alerts:
          - exp_labels: {severity: warning, instance: stuck}
            exp_annotations: {summary: "zes-top on stuck answers, but takes no new samples"}
