"""The encoder that the papers' methods read LBP through, and its training."""
