"""Calls that make, answer and read challenges."""

from typing import Unpack

from gaussianface.client.calls.building import change, deletion, reading, segment
from gaussianface.client.endpoint import Endpoint
from gaussianface.client.options import ChallengeOptions, InCollection
from gaussianface.client.transport import Call, Image
from gaussianface.results.challenges import Challenge, FrameReply, NewChallenge


class ChallengeCalls:
    @Endpoint
    def create_challenge(self, **options: Unpack[ChallengeOptions]) -> Call[NewChallenge]:
        parse, path = NewChallenge.model_validate_json, "/v1/challenges"
        if options.get("reference") is None:  # A None is sent, so that the service can refuse it.
            return change(parse, "POST", path, options)
        images = {"reference": options.pop("reference")}
        return Call(parse, "POST", path, images, options, repeatable=False)

    @Endpoint
    def send_frame(
        self, challenge: NewChallenge, frame: Image, *, consent: bool | None = None
    ) -> Call[FrameReply]:
        """Send one frame with the challenge's token. After an error, send a newer frame."""
        parse, path = FrameReply.model_validate_json, f"{_path(challenge.challenge_id)}/frames"
        options = {"consent": consent}
        return Call(parse, "POST", path, {"image": frame}, options, token=challenge.token)

    @Endpoint
    def challenge(self, challenge_id: str, **options: Unpack[InCollection]) -> Call[Challenge]:
        return reading(Challenge.model_validate_json, _path(challenge_id), **options)

    @Endpoint
    def delete_challenge(self, challenge_id: str, **options: Unpack[InCollection]) -> Call[None]:
        return deletion(_path(challenge_id), **options)


def _path(challenge_id: str) -> str:
    return f"/v1/challenges/{segment(challenge_id, 'challenge_id')}"
