"""Calls that judge photos and store nothing."""

from typing import Unpack

from gaussianface.client.calls.building import reading
from gaussianface.client.endpoint import Endpoint
from gaussianface.client.options import VerifyOptions
from gaussianface.client.transport import Call, Image, OneOrMore
from gaussianface.results import Face, FaceChoice, Liveness, ModelCard, Verdict
from gaussianface.results.base import Result


class _Detected(Result):
    faces: list[Face]


class PhotoCalls:
    @Endpoint
    def verify(self, a: Image, b: Image, **options: Unpack[VerifyOptions]) -> Call[Verdict]:
        images = {"image_a": a, "image_b": b}
        return Call(Verdict.model_validate_json, "POST", "/v1/verify", images, options)

    @Endpoint
    def detect(self, image: Image) -> Call[list[Face]]:
        """Every face, largest first."""

        def parse(reply: bytes) -> list[Face]:
            return _Detected.model_validate_json(reply).faces

        return Call(parse, "POST", "/v1/detect", {"image": image})

    @Endpoint
    def liveness(self, image: OneOrMore, *, faces: FaceChoice | None = None) -> Call[Liveness]:
        parse = Liveness.model_validate_json
        return Call(parse, "POST", "/v1/liveness", {"image": image}, {"faces": faces})

    @Endpoint
    def model(self) -> Call[ModelCard]:
        return reading(ModelCard.model_validate_json, "/v1/model")
