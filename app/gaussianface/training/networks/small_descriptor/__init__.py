"""The 128-dimensional descriptor that `train-network` distils from MobileFaceNet."""
