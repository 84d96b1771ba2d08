"""Thresholds that a site measures for itself, from its own impostor scores."""
