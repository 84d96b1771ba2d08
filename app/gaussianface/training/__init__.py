"""Make bundles and the networks in them. Serving imports nothing from here.

Start at `build`. It reads photos with `data`, fits methods with `fit`, and measures them with
`measure`. `calibrate` adapts a bundle's thresholds to one camera. `networks` trains the models that
read pixels.
"""
