"""Training the models that read pixels, and adapting other makers' networks."""
