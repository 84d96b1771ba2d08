"""Processes that read photos. dlib holds Python's lock, so threads could not use more cores."""
