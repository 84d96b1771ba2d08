"""What a stored bundle of format 1, 2 or 3 needs, and a new bundle of the default recipe does not.

| Module | For |
|---|---|
| `dlib_finder` | A bundle with `landmarks.dat`. A recipe with `detector = "hog"` still makes one |
| `methods` | The scores that those formats gave |
| `overlooked_damage` | A bundle whose network gives no information |
| `template_map` | Subjects who were enrolled with the networks that formats 2 and 3 shipped |
| `absent_arrays`, `unrecorded_origins` | What the files of those formats do not hold |
"""
