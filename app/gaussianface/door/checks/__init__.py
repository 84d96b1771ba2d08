"""`door --check`: try the broker, each key and each camera, and say what to fix."""
