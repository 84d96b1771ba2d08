"""Fitting every shipped file. Serving imports nothing from here."""
