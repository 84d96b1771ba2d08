"""Face meshes, as the pose network's labels need them."""

import numpy as np

from research.networks.pose import examples


def mesh_around(landmarks, raised_degrees=0):
    """A flat mesh with the points that the labels read, turned about the line of its ears."""
    mesh = np.zeros((468, 3))
    mesh[:, :2] = middle = landmarks.mean(0)
    for group, point in zip(examples.MESH_LANDMARKS, landmarks, strict=True):
        mesh[group, :2] = point
    angle, down = np.radians(raised_degrees), mesh[:, 1] - middle[1]
    mesh[:, 1], mesh[:, 2] = middle[1] + down * np.cos(angle), -down * np.sin(angle)
    return mesh
