"""Sit between a card reader and an access-control panel. This needs the `osdp` extra."""
