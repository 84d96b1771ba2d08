"""From a stream, a device or a file to frames whose age is known."""
