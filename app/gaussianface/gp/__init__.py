"""Gaussian processes on plain arrays. Equation and section numbers are those of Lu and Tang.

Sizes: n points, q anchors, D observed dimensions, d latent dimensions. Labels are booleans, true
for the paper's y = +1. K is the (n, n) kernel matrix, and Q its (n, q) factor, which the code calls
`features`. A method named `backward` applies the chain rule: it takes a gradient with respect to a
step's output, and returns the gradient with respect to its inputs.

Read in this order: `kernel`, `anchors`; `laplace`, `posterior`, `classifier` (classification);
`moments`, `gplvm`, `kfda`, `dgplvm` (the GaussianFace model); `clustering`.
"""
