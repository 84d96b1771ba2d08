"""Other products' APIs, as adapters over `service.actions`. Ours is in `service.routes`."""
