"""Tell a live face from a print or a screen that is held up to the camera (docs/liveness.md)."""
