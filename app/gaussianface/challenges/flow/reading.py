"""Read the frames of one request, and move the challenge on by each. Nothing is stored here."""

from gaussianface.challenges import rules
from gaussianface.challenges.flow.jobs import project_frame, read_frame
from gaussianface.challenges.flow.stored import Evidence
from gaussianface.challenges.following import Anchor, Followed, Reading
from gaussianface.challenges.rules import Arrival, Progress
from gaussianface.challenges.running import Place
from gaussianface.errors import GaussianFaceError, TooLargeError, UnreadableImageError
from gaussianface.service.actions.reading import read_same_face
from gaussianface.service.context import Context


class FrameReader:
    """It changes `evidence` and `place` as it goes."""

    def __init__(
        self, context: Context, place: Place, evidence: Evidence, needs_older_bundle: bool
    ) -> None:
        self._context, self._place, self._evidence = context, place, evidence
        self._served, *self._older = place.models
        self._needs_older_bundle = needs_older_bundle and bool(self._older)
        self.kept_any, self.all_unmoved = False, True
        self.refusal: GaussianFaceError | None = None
        """Why a file was no frame. It has counted as one without a face."""

    async def advance(
        self, before: Progress, now: float, frame: bytes, arrival: Arrival
    ) -> Progress:
        place, evidence = self._place, self._evidence
        followed = await self._follow(frame, before)
        place.track, place.reading = followed.track, followed.reading or place.reading
        reading = place.reading if followed.unmoved else followed.reading
        seen = reading.seen if reading else None
        progress = rules.advance(before, now, seen, arrival, followed.black)
        self.all_unmoved &= followed.unmoved and not progress.keep
        if reading is None or progress.keep is None:
            return progress
        if progress.keep == "anchor" and not await self._take_anchor(frame, reading):
            return rules.advance(before, now, None, arrival)
        evidence.kept[progress.keep], self.kept_any = reading.observation, True
        return progress

    async def _follow(self, frame: bytes, progress: Progress) -> Followed:
        anchor, track = await self._anchor(progress), self._place.track
        try:
            method = self._served.method_name
            return await self._context.in_worker(read_frame, frame, method, track, anchor)
        except (UnreadableImageError, TooLargeError) as error:
            self.refusal = error
            return Followed(track)

    async def _anchor(self, progress: Progress) -> Anchor | None:
        place, kept = self._place, self._evidence.kept.get("anchor")
        if kept is None:
            return None
        if place.anchor is None or place.anchor[0] != kept.face:
            place.track = None  # Whatever it has compared was compared with another anchor.
            method = self._served.method_name
            place.anchor = kept.face, await self._context.in_worker(project_frame, kept, method)
        return Anchor(place.anchor[1], progress.same_score, progress.phase != "settling")

    async def _take_anchor(self, frame: bytes, reading: Reading) -> bool:
        """False if the verdict could not use this frame.

        Earlier bundles may be slow, so they read only the anchor, before any prompt is timed.
        """
        older = await read_same_face(self._context, self._older, frame, reading.observation.face)
        if self._needs_older_bundle and not older:
            return False
        self._evidence.older = older
        self._place.anchor = reading.observation.face, reading.projected
        return True
