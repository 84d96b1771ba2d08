"""What a stored bundle of format 1 or 2 needs, and a new bundle of the default recipe does not.

| Module | For |
|---|---|
| `dlib_finder` | A bundle with `landmarks.dat`. A recipe with `detector = "hog"` still makes one |
| `fused_by_quality`, `overlooked_damage` | A bundle whose network gives no information |
| `plain_patch_metric` | Format 1's `bc`, `fe` and `fe-bc` |
| `absent_fields`, `unrecorded_origins` | What the files of earlier formats do not hold |
"""
