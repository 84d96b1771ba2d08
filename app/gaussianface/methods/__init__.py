"""From two templates to the mean and variance of the latent function."""
