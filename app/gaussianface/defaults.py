"""Defaults that the settings, the commands and the library share. Importing them loads nothing."""

DEFAULT_BUNDLE = "default"
DEFAULT_FMR = 1e-3

NO_LIVENESS = "none"  # Stands in place of a liveness model's folder.
DEFAULT_LIVENESS = NO_LIVENESS
