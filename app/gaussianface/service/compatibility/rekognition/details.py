"""A face as Rekognition describes it. Coordinates are fractions of the image's width and height."""

from typing import Any, TypeAlias

from gaussianface.results import Face
from gaussianface.service.compatibility.scales import detection_probability

Json: TypeAlias = dict[str, Any]

LANDMARK_TYPES = {
    "left_eye": "eyeLeft",
    "right_eye": "eyeRight",
    "nose": "nose",
    "mouth_left": "mouthLeft",
    "mouth_right": "mouthRight",
}


def place_of(face: Face) -> Json:
    box, (width, height) = face.box, face.image_size
    corner = {"Left": box.x / width, "Top": box.y / height}
    return {
        "BoundingBox": {"Width": box.width / width, "Height": box.height / height, **corner},
        "Confidence": percent(detection_probability(face)),
    }


def details_of(face: Face) -> Json:
    quality, (width, height) = face.quality, face.image_size
    return place_of(face) | {
        "Landmarks": [
            {"Type": LANDMARK_TYPES[name], "X": x / width, "Y": y / height}
            for name, (x, y) in face.landmarks
        ],
        "Pose": {"Roll": quality.roll, "Yaw": quality.yaw, "Pitch": quality.pitch},
        "Quality": {
            "Brightness": percent(quality.exposure),
            "Sharpness": percent(min(quality.sharpness, 1)),
        },
    }


def percent(fraction: float) -> float:
    return round(100 * fraction, 3)
