"""The 512-dimensional descriptor that `train-descriptor` distils from Espressif's network."""
