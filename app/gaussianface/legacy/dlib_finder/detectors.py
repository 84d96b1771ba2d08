"""Face detectors. One call searches one scaled and turned copy of a photo, the canvas."""

from collections.abc import Iterator
from itertools import islice
from typing import Protocol

import cv2
import dlib
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.detected_face import CANDIDATE, CONVINCING, MAX_FACES, DetectedFace
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE
from gaussianface.legacy.dlib_finder.predictor import LandmarkPredictor


class Detector(Protocol):
    def faces(
        self, pixels: Pixels, grey: Pixels, to_canvas: Floats, canvas: tuple[int, int]
    ) -> Iterator[DetectedFace]:
        """Candidate faces, in the photo's own coordinates.

        `pixels` and `grey` are the photo in RGB and in grey. `to_canvas` is the 2 x 3 transform
        onto the canvas, whose (width, height) is `canvas`.
        """


class Hog:
    """dlib's HOG detector. A weak candidate is scored again once it is level and centred."""

    def __init__(self, predictor: LandmarkPredictor) -> None:
        self._detector = dlib.get_frontal_face_detector()
        self._predictor = predictor

    def faces(
        self, pixels: Pixels, grey: Pixels, to_canvas: Floats, canvas: tuple[int, int]
    ) -> Iterator[DetectedFace]:
        boxes, scores, _ = self._detector.run(geometry.warp(grey, to_canvas, canvas), 0, CANDIDATE)
        for box, score in islice(zip(boxes, scores, strict=True), MAX_FACES):
            centre = np.array([box.dcenter().x, box.dcenter().y])
            to_view = geometry.similarity_matrix(
                geometry.scale_of(to_canvas) * BOX_SIDE / box.width(),
                geometry.degrees_of(to_canvas),
                geometry.transform(geometry.invert(to_canvas), centre),
                VIEW_CENTRE,
            )
            landmarks = self._predictor.locate(grey, to_view)
            if score < CONVINCING:
                score = max(score, self.score(grey, landmarks))
            yield DetectedFace(landmarks, score)

    def score(self, grey: Pixels, landmarks: Floats) -> float:
        """HOG's score for the face with these landmarks, once it is level and centred."""
        view = geometry.warp(grey, VIEW.matrix(landmarks), VIEW.size)
        return float(max([CANDIDATE, *self._detector.run(view, 0, CANDIDATE)[1]]))


class YuNet:
    """OpenCV's YuNet, which also finds faces in profile.

    Its landmarks are coarse, and it is as sure of an upside-down face as of an upright one. So
    HOG scores each face again, and only that score can end the search through turned copies.
    """

    ACCEPTED_CONFIDENCE = 0.7
    MAX_CORRECTION = 0.1  # In face widths. Landmarks that dlib moves further are distrusted.
    # The scans are sized for HOG. YuNet finds faces half as wide, so its canvas is halved.
    SHRINK, MIN_LONG_SIDE = 0.5, 160

    def __init__(self, predictor: LandmarkPredictor, onnx: bytes) -> None:
        # OpenCV would warn of its own default settings.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        model, no_settings = np.frombuffer(onnx, np.uint8), np.empty(0, np.uint8)
        self._detector = cv2.FaceDetectorYN.create(
            "onnx", model, no_settings, (320, 320), self.ACCEPTED_CONFIDENCE
        )
        self._predictor, self._hog = predictor, Hog(predictor)

    def faces(
        self, pixels: Pixels, grey: Pixels, to_canvas: Floats, canvas: tuple[int, int]
    ) -> Iterator[DetectedFace]:
        shrink = max(self.SHRINK, min(1, self.MIN_LONG_SIDE / max(canvas)))
        to_canvas = to_canvas * shrink
        width, height = (max(32, round(side * shrink)) for side in canvas)
        scanned = cv2.cvtColor(geometry.warp(pixels, to_canvas, (width, height)), cv2.COLOR_RGB2BGR)
        self._detector.setInputSize((width, height))
        rows = self._detector.detect(scanned)[1]
        for row in [] if rows is None else rows[:MAX_FACES]:
            points = geometry.transform(geometry.invert(to_canvas), row[4:14].reshape(5, 2))
            coarse = DetectedFace(points, float(row[14]) - self.ACCEPTED_CONFIDENCE)
            fine = self._predictor.locate(grey, coarse.to_view)
            score = max(coarse.score, self._hog.score(grey, fine))
            moved = np.linalg.norm(fine - points, axis=1).mean() / coarse.side
            trusted = moved < self.MAX_CORRECTION or score >= CONVINCING
            yield DetectedFace(fine, score) if trusted else coarse
