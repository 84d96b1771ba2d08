"""From an aligned face to descriptors: LBP histograms and network embeddings."""
