"""Challenges as the database holds them, so that any replica can take any frame."""
