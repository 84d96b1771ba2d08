"""The verification methods. Each turns faces into templates, and two templates into a `Latent`.

`base` has the interface and `catalogue` the names. `whole_face`, `patches` and `fused` hold the
methods themselves, and the other modules their parts. `training/fit/` fits them. The fields of the
dataclasses here name the arrays in a bundle, so they must not be renamed.
"""
