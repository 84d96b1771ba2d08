"""When a door without badges starts a visit. The faces are real, and the clock is the test's."""

import numpy as np
import pytest

from cameras import with_noise
from doors import staged
from gaussianface.door.frames import Frame
from gaussianface.door.presence import Presence
from photos import STRANGER, TWO

EMPTY, OWNER = staged(), staged(TWO)


class Doorway:
    def __init__(self, verifier, near):
        self.time, self.asked, self.faces, self._verifier = 0, 0, [], verifier
        self.presence = Presence(self._detect, near)

    def visits(self, picture, seconds, repeated=False):
        """How many start while this picture shows."""
        count, end = 0, self.time + seconds
        while self.time < end:
            self.time += self.presence.pause
            pixels = with_noise(picture[..., ::-1], round(10 * self.time))
            if self.presence.has_arrived(Frame(pixels, self.time, 1, repeated)):
                self.presence.visit_ended(self.faces[0], self.time)
                count += 1
        return count

    def _detect(self, jpeg):
        self.asked, self.faces = self.asked + 1, self._verifier.detect(jpeg)
        return self.faces


@pytest.fixture
def doorway(verifier):
    return Doorway(verifier, near=0.3)


def test_somebody_who_lingers_for_a_minute_makes_one_visit(doorway):
    assert doorway.visits(OWNER, 30) == 1
    assert doorway.visits(EMPTY, 2) == 0  # They look away.
    assert doorway.visits(np.roll(OWNER, 100, axis=1), 28) == 0
    assert doorway.visits(EMPTY, 4) == 0
    assert doorway.visits(OWNER, 2) == 1


def test_an_empty_doorway_is_not_sent_to_the_service(doorway):
    assert doorway.visits(EMPTY, 25) == 0
    assert doorway.asked == 1


def test_a_distant_face_or_a_frozen_picture_starts_nothing(doorway):
    assert doorway.visits(staged(far=TWO), 3) == 0
    assert len(doorway.faces) == 1
    assert doorway.visits(OWNER, 3, repeated=True) == 0


def test_somebody_nearer_is_served_while_another_lingers(verifier):
    doorway, behind = Doorway(verifier, near=0.12), staged(far=STRANGER)
    assert doorway.visits(behind, 2) == 1
    assert doorway.visits(staged(TWO, STRANGER), 2) == 1
    assert doorway.visits(behind, 6) == 0
