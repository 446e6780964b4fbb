# Recording and alert rules for `zes-top serve`. They keep whatever labels your targets have.
# One group, so that each rule sees this round's results of those above it.
groups:
  - name: zes
    rules:
      # Shares of one engine, from 0 to 1.
      - record: engine:zes_busy_seconds:rate5m
        expr: rate(zes_engine_busy_seconds_total[5m])
      - record: function:zes_busy_seconds:rate5m
        expr: rate(zes_function_busy_seconds_total[5m])
      - record: function:zes_entitled_seconds:rate5m
        expr: rate(zes_function_entitled_seconds_total[5m])

      # Busy time over entitled time. It passes 1 when a function also gets the turns of idle ones.
      - record: function:zes_entitlement_use:ratio
        expr: function:zes_busy_seconds:rate5m / (function:zes_entitled_seconds:rate5m > 0)

      # The entitlements of the functions that want the engine.
      - record: contender:zes_entitled_seconds:rate5m
        expr: function:zes_entitled_seconds:rate5m > 0 and function:zes_busy_seconds:rate5m >= 0.002

      # What each of them would get if they split the engine's busy time by their entitlements.
      - record: contender:zes_fair_part:ratio
        expr: |
          contender:zes_entitled_seconds:rate5m
            / ignoring (function) group_left sum without (function) (contender:zes_entitled_seconds:rate5m)
            * ignoring (function) group_left engine:zes_busy_seconds:rate5m

      # The wait of the functions that zes-top marks as waiting. 0.033 is its --max-wait.
      - record: waiting:zes_wait_seconds:avg5m
        expr: |
          avg_over_time(zes_function_wait_seconds[5m]) > 0.033
            and function:zes_busy_seconds:rate5m >= 0.002
            and function:zes_busy_seconds:rate5m
              < ignoring (function) group_left max without (function) (function:zes_busy_seconds:rate5m) / 2
            and ignoring (function) engine:zes_busy_seconds:rate5m >= 0.95

      # Engines that an owner keeps busy, over all hosts.
      - record: owner:zes_busy_seconds:rate5m
        expr: sum by (owner_kind, owner, class) (rate(zes_owner_busy_seconds_total[5m]))

      - alert: ZesEngineSaturated
        expr: engine:zes_busy_seconds:rate5m >= 0.95
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.engine }} of {{ $labels.device }} on {{ $labels.instance }} is
            {{ $value | humanizePercentage }} busy

      - alert: ZesLongWait
        expr: |
          waiting:zes_wait_seconds:avg5m
            * ignoring (tile, engine, class, address, owner_kind, owner) group_left (owner_kind, owner)
          zes_function_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.owner "An unknown owner" }} (function {{ $labels.function }}) waits up to
            {{ $value | humanizeDuration }} for {{ $labels.engine }} of {{ $labels.device }} on
            {{ $labels.instance }}; run zes-top advise there

      # What zes-top marks as over its share: another function waits, or its wait is unknown.
      - alert: ZesNoisyNeighbour
        expr: |
          (
            function:zes_entitlement_use:ratio >= 2
              and function:zes_busy_seconds:rate5m >= 1.25 * contender:zes_fair_part:ratio
              and ignoring (function) engine:zes_busy_seconds:rate5m >= 0.95
              and ignoring (function) (
                waiting:zes_wait_seconds:avg5m
                  or contender:zes_entitled_seconds:rate5m unless avg_over_time(zes_function_wait_seconds[5m])
              )
              unless waiting:zes_wait_seconds:avg5m
          )
            * ignoring (tile, engine, class, address, owner_kind, owner) group_left (owner_kind, owner)
          zes_function_info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.owner "An unknown owner" }} (function {{ $labels.function }}) takes
            {{ $value | humanizePercentage }} of its entitlement on {{ $labels.engine }} of
            {{ $labels.device }} on {{ $labels.instance }}, which others want too

      # An exporter that starts after the loss has never seen the device, hence the second part.
      - alert: ZesDeviceLost
        expr: |
          max without (state, reason) (zes_device_health{state="lost"})
          or (
            max_over_time(zes_device_up[1d]) unless zes_device_up
              and ignoring (device, version, backend, simulated) zes_exporter_info
          )
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is lost"

      # While one of the following fires, GPU time goes unbilled.
      - alert: ZesDeviceUnmeasured
        expr: |
          zes_device_health{state=~"denied|exhausted|unavailable|unsupported"}
            or zes_device_health{state="absent", reason=~"the relay at .*"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is not measured: {{ $labels.reason }}"

      - alert: ZesExporterDown
        expr: up == 0 and on (job, instance) max_over_time(zes_exporter_info[1d])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "zes-top on {{ $labels.instance }} does not answer"

      - alert: ZesOwnersHidden
        expr: zes_device_warning{topic="owners"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "VFs of {{ $labels.device }} on {{ $labels.instance }} are billed to nobody: {{ $labels.reason }}"

      # Scrapes still succeed then, and the counters read as an idle GPU.
      - alert: ZesSamplingStalled
        expr: changes(zes_last_sample_timestamp_seconds[5m]) == 0 and zes_last_sample_timestamp_seconds
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "zes-top on {{ $labels.instance }} answers, but takes no new samples"
