"""Doors: what they report, and what the trail says of their health."""
