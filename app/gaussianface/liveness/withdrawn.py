"""The liveness network that releases up to 0.3.0 shipped. Users may keep a copy of its folder."""

NAME = "shipped"
"""What those releases took in place of a folder."""
THRESHOLD = 0.977763404119328
"""A folder with this threshold is such a copy, and was calibrated for no camera."""
UPGRADE_STEP = (
    f"The liveness model `{NAME}` has been removed. Name a liveness model's folder in its place, "
    "or `none` if challenges do all your checks. To keep the earlier network, copy the folder "
    "model_store/liveness from the release 0.3.0, and name the copy."
)
