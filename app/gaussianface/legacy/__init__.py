"""What only a stored bundle of format 1 or 2 needs."""
