"""Read, download, split and damage data sets, and extract their descriptors."""
