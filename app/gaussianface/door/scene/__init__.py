"""The scene check: the room shows round a head, and is hidden round a screen or a print."""
