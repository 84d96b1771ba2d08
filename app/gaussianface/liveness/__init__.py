"""Tell a live face from a print or a screen before the camera (docs/reference/liveness.md)."""
