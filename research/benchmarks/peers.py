"""Other face verifiers, used as their manuals say. Each gives a similarity for two files."""

import io
import tempfile
from pathlib import Path
from typing import Any

import cv2
import dlib
import numpy as np
import onnx
from PIL import Image

from gaussianface.training.data.downloads import SFACE, YUNET

DLIB_LANDMARKS = "shape_predictor_5_face_landmarks.dat"
DLIB_RESNET = "dlib_face_recognition_resnet_model_v1.dat"


class OpenCv:
    """YuNet with SFace, on one thread."""

    def __init__(self, weights: Path) -> None:
        cv2.setNumThreads(1)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._detector = cv2.FaceDetectorYN.create(str(weights / YUNET.name), "", (320, 320), 0.7)
        # OpenCV refuses the file while that lists its weights as inputs.
        model = onnx.load(weights / SFACE.name)
        (data,) = (each for each in model.graph.input if each.name == "data")
        model.graph.ClearField("input")
        model.graph.input.append(data)
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            onnx.save(model, file.name)
            self._recogniser = cv2.FaceRecognizerSF.create(file.name, "")

    def __call__(self, a: bytes, b: bytes) -> float:
        return self._recogniser.match(self._embed(a), self._embed(b))

    def _embed(self, content: bytes) -> Any:
        pixels: Any = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
        self._detector.setInputSize(pixels.shape[1::-1])
        if (faces := self._detector.detect(pixels)[1]) is None:
            return np.ones((1, 128), np.float32)
        largest = max(faces, key=lambda face: face[2])
        return self._recogniser.feature(self._recogniser.alignCrop(pixels, largest)).copy()


class Dlib:
    """HOG with the ResNet, with the defaults of `face_recognition`."""

    def __init__(self, weights: Path) -> None:
        self._detector = dlib.get_frontal_face_detector()
        self._predictor = dlib.shape_predictor(str(weights / DLIB_LANDMARKS))
        self._network = dlib.face_recognition_model_v1(str(weights / DLIB_RESNET))

    def __call__(self, a: bytes, b: bytes) -> float:
        return -float(np.linalg.norm(self._embed(a) - self._embed(b)))

    def _embed(self, content: bytes) -> Any:
        pixels = np.array(Image.open(io.BytesIO(content)).convert("RGB"))
        if not (boxes := self._detector(pixels, 1)):
            return np.zeros(128)
        landmarks = self._predictor(pixels, max(boxes, key=lambda box: box.width()))
        return np.array(self._network.compute_face_descriptor(pixels, landmarks, 1))
