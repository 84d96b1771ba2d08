"""Prometheus metrics. Every request passes through this one process, so they cover all workers."""

import os
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector

from gaussianface.people.search.gallery import Galleries
from gaussianface.service.upload_budget import UploadBudget
from gaussianface.workers.pool import WorkerPool

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self, pool: WorkerPool, upload_budget: UploadBudget, galleries: Galleries) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(_ProcessesCollector(pool))
        self.requests = self._counter("requests", "Requests answered.", "route", "status")
        self.errors = self._counter("errors", "Requests refused or failed.", "code")
        self.decisions = self._counter("decisions", "Verdicts.", "action", "method", "decision")
        self.request_seconds = self._histogram("request", "From first byte to reply.", "route")
        self.stage_seconds = self._histogram("stage", "Time of a job in each stage.", "stage")
        for name, meaning, read in [
            ("queue_waiting", "Jobs that wait for a worker.", lambda: pool.queue.waiting),
            ("queue_accepted", "Jobs that wait or run.", lambda: pool.queue.accepted),
            ("queue_capacity", "The most jobs that are accepted.", lambda: pool.queue.capacity),
            ("workers_ready", "Workers that are warm.", lambda: pool.warm),
            ("upload_bytes", "Bytes of request bodies in memory.", lambda: upload_budget.held),
            ("gallery_bytes", "Bytes of templates in memory.", lambda: galleries.bytes_held),
        ]:
            Gauge(f"gaussianface_{name}", meaning, registry=self.registry).set_function(read)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"gaussianface_{name}", meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, label: str) -> Histogram:
        name = f"gaussianface_{name}_seconds"
        return Histogram(name, meaning, [label], registry=self.registry, buckets=SECONDS)


class _ProcessesCollector(Collector):
    """The standard `process_*` figures with the workers' CPU time and memory added in.

    The start time and the open files stay this process's own, as the limit on files is its own.
    """

    def __init__(self, pool: WorkerPool) -> None:
        self._pool = pool

    def collect(self) -> Iterator[Metric]:
        workers = [family for pid in self._pool.pids for family in _process_figures(pid)]
        ended = os.times()  # Dead workers' time keeps the counter from falling.
        added = {
            "process_cpu_seconds": ended.children_user + ended.children_system,
            "process_resident_memory_bytes": 0.0,
            "process_virtual_memory_bytes": 0.0,
        }
        for family in workers:
            if family.name in added:
                added[family.name] += family.samples[0].value
        for family in _process_figures(os.getpid()):
            (own,) = family.samples
            family.samples = [own._replace(value=own.value + added.get(family.name, 0))]
            yield family
        yield CounterMetricFamily(
            "gaussianface_workers_replaced", "Workers that died or hung.", self._pool.restarts
        )


def _process_figures(pid: int) -> list[Metric]:
    """Empty where there is no /proc."""
    return list(ProcessCollector(pid=lambda: pid, registry=None).collect())
