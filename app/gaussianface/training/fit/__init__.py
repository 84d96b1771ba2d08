"""Fitting: one module for each method or part of one, and the thresholds."""
