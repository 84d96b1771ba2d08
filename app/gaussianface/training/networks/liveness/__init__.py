"""Train the liveness network."""
