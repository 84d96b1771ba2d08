"""Make bundles and the networks in them. Serving imports nothing from here.

`build` is the way in. It reads photos with `data`, fits methods with `fit`, and measures them with
`measure`. `networks` trains the models that read pixels.
"""
