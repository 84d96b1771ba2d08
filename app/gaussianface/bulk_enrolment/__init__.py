"""Enrol many people through a running service, from a folder of photos or a CSV file."""
