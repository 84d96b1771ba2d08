"""Defaults that the settings, the commands and the library share. Importing them loads nothing."""

DEFAULT_BUNDLE = "default"
DEFAULT_FMR = 1e-3

# The two names that stand in place of a liveness model's folder.
SHIPPED_LIVENESS, NO_LIVENESS = "shipped", "none"
DEFAULT_LIVENESS = NO_LIVENESS
