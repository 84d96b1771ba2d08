# Prometheus alert rules. They expect the scrape job to be called gaussianface.
# Every replica gives the same figures for doors, so those rules take the maximum and not the sum.
groups:
  - name: gaussianface
    rules:
      - alert: ServiceDown
        expr: absent(up{job="gaussianface"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No replica of GaussianFace answers, so no face opens a door.
      - alert: ServiceFailing
        expr: >
          sum(rate(gaussianface_requests_total{status=~"5.."}[5m]))
          > 0.05 * sum(rate(gaussianface_requests_total[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests fail. Read the log, and check the database and the load.
      - alert: NoWorker
        expr: gaussianface_workers_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no worker ready. Check its memory, and read its log."
      - alert: DoorDown
        expr: max by (collection, door) (gaussianface_door_state{state="down"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.door }} is down. The console's Doors page says why."
      - alert: DoorNeedsAttention
        expr: max by (collection, door) (gaussianface_door_state{state="attention"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.door }} needs attention. The console's Doors page says what to do."
      - alert: DoorOpenedWithoutFace
        # A series appears with its first try, which `increase` alone would miss.
        expr: >
          max by (collection, door) (
            increase(gaussianface_door_tries_total{decision="door_opened"}[15m]) > 0
            or gaussianface_door_tries_total{decision="door_opened"}
              unless gaussianface_door_tries_total{decision="door_opened"} offset 15m
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.door }} passed cards with no face during an outage. Read its trail."
