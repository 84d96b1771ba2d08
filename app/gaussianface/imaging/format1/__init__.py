"""HOG, the YuNet scan and dlib's landmark predictor.

Only a bundle without the project's own detector imports this package, and with it dlib.
"""
