"""Train the pose network, whose answer does not change when a print is tilted or bent."""
