"""CompreFace's REST API, under /api/v1."""
