"""Training the shipped networks, and benchmarks. None of it is in the wheel."""
