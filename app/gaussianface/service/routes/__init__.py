"""The HTTP routes. Each parses its request, calls one function and replies."""
