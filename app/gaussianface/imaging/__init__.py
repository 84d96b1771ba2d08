"""From a file's bytes to an aligned face, in this order:

1. `decode`: bytes to upright RGB pixels.
2. `face_finder`: the faces in those pixels, each with five `landmarks`.
   `neural_finder` is the shipped bundle's finder. `legacy.dlib_finder` is format 1's.
3. `aligned_face`: the standard crops (`crop_frames`) of one face, and its `quality`.

`detected_photo` runs the first two steps, on a smaller copy where a large JPEG allows it.
"""
