"""HOG, the YuNet scan and dlib's landmark predictor.

Bundles of format 1 use them, and so does a recipe that names `hog`. dlib is loaded only
when such a bundle first looks for a face.
"""
