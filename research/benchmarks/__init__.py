"""Measurements. Run one from the top of a checkout: `python -m research.benchmarks.speed`."""
