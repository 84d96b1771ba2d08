"""A key makes a challenge and reads its outcome, and a device sends its frames."""
