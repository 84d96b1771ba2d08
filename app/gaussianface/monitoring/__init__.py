"""Logs and stage timings, which the service and its workers both produce."""
