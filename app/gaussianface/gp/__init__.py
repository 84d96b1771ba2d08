"""Gaussian processes on plain arrays. Equation numbers are those of Lu and Tang's paper.

Shapes: n points, q anchors, D observed dimensions, d latent dimensions. Labels are booleans.
"""
