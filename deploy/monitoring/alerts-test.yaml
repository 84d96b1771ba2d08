# Run it with `promtool test rules alerts-test.yaml`.
rule_files: [alerts.yaml]
tests:
  - name: Two replicas raise one alert for a door, and a short fault raises none
    interval: 1m
    input_series:
      - {series: 'gaussianface_door_state{instance="a",collection="default",door="Lobby",state="down"}', values: 0 1 0 0 1x20}
      - {series: 'gaussianface_door_state{instance="b",collection="default",door="Lobby",state="down"}', values: 0 1 0 0 1x20}
      - {series: 'gaussianface_door_state{instance="a",collection="default",door="Yard",state="attention"}', values: 1x20}
      - {series: 'gaussianface_door_state{instance="a",collection="default",door="Roof",state="ok"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 2m, alertname: DoorDown}
      - eval_time: 5m
        alertname: DoorDown
        exp_alerts:
          - exp_labels: {severity: critical, collection: default, door: Lobby}
            exp_annotations: {summary: Lobby is down. The console's Doors page says why.}
      - {eval_time: 9m, alertname: DoorNeedsAttention}
      - eval_time: 11m
        alertname: DoorNeedsAttention
        exp_alerts:
          - exp_labels: {severity: warning, collection: default, door: Yard}
            exp_annotations: {summary: Yard needs attention. The console's Doors page says what to do.}

  - name: The first card that passes during an outage is noticed, and so is a later one
    interval: 1m
    input_series:
      - {series: 'gaussianface_door_tries_total{collection="default",door="Lobby",decision="door_opened"}', values: _x4 1x30 2x5}
    alert_rule_test:
      - &opened
        eval_time: 5m
        alertname: DoorOpenedWithoutFace
        exp_alerts:
          - exp_labels: {severity: warning, collection: default, door: Lobby}
            exp_annotations: {summary: Lobby passed cards with no face during an outage. Read its trail.}
      - {eval_time: 30m, alertname: DoorOpenedWithoutFace}
      - {<<: *opened, eval_time: 38m}

  - name: The service is down only when its last replica is
    interval: 1m
    input_series:
      - {series: 'up{job="gaussianface",instance="a"}', values: 1 0x10}
      - {series: 'up{job="gaussianface",instance="b"}', values: 1x5 0x5}
      - {series: 'gaussianface_workers_ready{instance="b"}', values: 2 0x4}
    alert_rule_test:
      - {eval_time: 4m, alertname: ServiceDown}
      - eval_time: 8m
        alertname: ServiceDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica of GaussianFace answers, so no face opens a door."}
      - {eval_time: 2m, alertname: NoWorker}
      - eval_time: 4m
        alertname: NoWorker
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: "b has no worker ready. Check its memory, and read its log."}

  - name: Refusals are no failures of the service
    interval: 1m
    input_series:
      - {series: 'gaussianface_requests_total{status="200"}', values: 0+100x30}
      - {series: 'gaussianface_requests_total{status="404"}', values: 0+100x30}
      - {series: 'gaussianface_requests_total{status="503"}', values: 0+1x15 65+50x15}
    alert_rule_test:
      - {eval_time: 15m, alertname: ServiceFailing}
      - eval_time: 25m
        alertname: ServiceFailing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Over 5% of requests fail. Read the log, and check the database and the load."}
