"""Prometheus metrics. Every request passes through this one process, so they cover all workers."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from gaussianface.service.upload_budget import UploadBudget
from gaussianface.workers.pool import WorkerPool

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self, pool: WorkerPool, upload_budget: UploadBudget) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = self._counter("requests", "Requests answered.", "route", "status")
        self.errors = self._counter("errors", "Requests refused or failed.", "code")
        self.decisions = self._counter("decisions", "Verdicts.", "action", "method", "decision")
        self.request_seconds = self._histogram("request", "From first byte to reply.", "route")
        self.stage_seconds = self._histogram("stage", "Time of a job in each stage.", "stage")
        for name, meaning, read in [
            ("queue_waiting", "Jobs that wait for a worker.", lambda: pool.waiting),
            ("queue_accepted", "Jobs that wait or run.", lambda: pool.accepted),
            ("queue_capacity", "The most jobs that are accepted.", lambda: pool.capacity),
            ("workers_ready", "Workers that are warm.", lambda: pool.warm),
            ("workers_replaced", "Workers that died since the start.", lambda: pool.restarts),
            ("upload_bytes", "Bytes of request bodies in memory.", lambda: upload_budget.held),
        ]:
            Gauge(f"gaussianface_{name}", meaning, registry=self.registry).set_function(read)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"gaussianface_{name}", meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, label: str) -> Histogram:
        name = f"gaussianface_{name}_seconds"
        return Histogram(name, meaning, [label], registry=self.registry, buckets=SECONDS)
