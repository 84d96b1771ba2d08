"""Data sets: reading, downloading, splitting and degrading them, and extracting descriptors."""
