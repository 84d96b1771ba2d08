"""The verification methods. Each turns faces into templates, and two templates into a `Latent`.

`base` has the interface and `catalogue` the names. `whole_face`, `patches` and `fused` hold the
methods themselves, and the other modules their parts. `training/fit/` fits them. A bundle's files
hold the names of these dataclasses and of their fields, so those must not be renamed.
"""
