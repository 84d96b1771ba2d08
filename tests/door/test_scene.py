"""The scene check, and how the room is learnt. The faces are real, and the clock is the test's."""

import cv2
import numpy as np
import pytest

from cameras import with_noise
from doors import BEHIND, LEFT, MIDDLE, RIGHT, ROOM, TABLET, figure, person, video
from gaussianface.door.camera.frames import Frame
from gaussianface.door.doorway import Doorway
from gaussianface.door.scene.check import SceneCheck, why_hidden
from gaussianface.door.settings import DoorSettings
from photos import STRANGER
from research.benchmarks import door_scenes as scenes
from research.benchmarks.door_figures import HEADWEAR, wearing
from research.benchmarks.door_scenes import Device

HIDDEN = {"room_hidden", "screen_outline"}
ELSEWHERE = np.ascontiguousarray(ROOM[::-1, ::-1])
BARE = np.full_like(ROOM, 150)
MINUTES = 60


def rng():
    return np.random.default_rng(1)


DETAILED = cv2.subtract(
    ROOM, cv2.resize(rng().integers(0, 60, (20, 30, 3), np.uint8), (480, 320), interpolation=0)
)


class Watcher:
    def __init__(self, verifier, room):
        self.time, self._noise, self._found = 0, rng(), {}
        self._verifier = verifier
        self.doorway = Doorway(self._detect, DoorSettings.model_validate({"camera": 0}))
        if room is not None:
            self.sees(room, 3, step=0.5)

    def _detect(self, jpeg):
        if jpeg not in self._found:
            self._found[jpeg] = self._verifier.detect(jpeg)
        return self._found[jpeg]

    def sees(self, picture, seconds, step=2):
        """`picture` may be a function of the time."""
        for _ in range(round(seconds / step)):
            self.time += step
            self.doorway.watch(
                Frame(picture(self.time) if callable(picture) else picture, self.time)
            )
        return self

    def look(self, picture):
        self.time += 0.125
        frame = Frame(scenes.filmed(lambda _: picture, self._noise)(0), self.time)
        self.doorway.look(frame)
        return frame, next((each.head for each in self.doorway.people.in_view), None)

    def cause(self, picture):
        frame, head = self.look(picture)
        return why_hidden(self.doorway.room, frame, head) if head else "nobody"


@pytest.fixture
def door(verifier):
    return lambda room=ROOM: Watcher(verifier, room)


@pytest.mark.parametrize("kind", HEADWEAR)
def test_the_room_shows_round_any_hair_or_headwear(door, kind):
    dressed = wearing(figure(), kind, rng())
    assert door().cause(scenes.pasted(ROOM, dressed(0), MIDDLE)) is None


def test_it_shows_with_people_behind_in_another_light_and_at_night(door):
    queue = person(STRANGER, 0, BEHIND._replace(x=170), person(STRANGER, 0, BEHIND._replace(x=310)))
    watcher, owner = door(), person()
    night = grey(owner) // 2
    relit = [scenes.relit(lambda _: owner, 0, np.random.default_rng(n))(0) for n in range(3)]
    for picture in (owner, person(degrees=30), person(behind=queue), night, *relit):
        assert watcher.cause(picture) is None


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(
    "kind", ["phone", "filled phone", "phone on its side", "tablet", "laptop", "print"]
)
def test_a_device_hides_it_even_if_it_shows_the_same_room(door, kind, by_hand):
    backdrop = scenes.from_nearby(ROOM, rng())
    shown = video(device=Device.draw(kind, rng()), backdrop=backdrop, by_hand=by_hand)
    assert door().cause(shown(0)) in HIDDEN


def test_a_screen_that_fills_the_frame_hides_it(door):
    for backdrop in (ELSEWHERE, BARE, scenes.from_nearby(ROOM, rng())):
        assert door().cause(person(behind=backdrop)) == "room_hidden"


def test_a_bare_wall_admits_a_head_but_no_tablet_that_shows_that_wall(door):
    assert door(BARE).cause(person(behind=BARE)) is None
    assert door(BARE).cause(video(backdrop=BARE, behind=BARE)(0)) in HIDDEN
    assert door(BARE).cause(person(behind=BARE // 3)) == "room_hidden"


def test_a_doorway_behind_a_head_is_no_screen(door):
    framed = cv2.rectangle(ROOM.copy(), (170, 50), (310, 320), (30, 30, 30), 6)
    assert door(framed).cause(person(behind=framed)) is None


def test_nor_is_a_striped_shirt_or_a_sensors_banding(door):
    striped = figure()(0).copy()
    striped[300:, :, :3][np.arange(len(striped) - 300) % 24 < 12] = 240
    watcher = door()
    assert watcher.cause(scenes.pasted(ROOM, striped, MIDDLE)) is None
    assert {watcher.cause(with_noise(person(degrees=42), n)) for n in range(5)} == {None}


def test_a_screen_cannot_wait_for_its_lucky_frames(door):
    watcher, owner, tablet = door(), person(), video()(0)
    check = SceneCheck(watcher.doorway.room)
    passed = [check.passes(*watcher.look(each)) for each in [tablet, tablet, owner] * 7]
    assert (any(passed), check.has_failed) == (False, True)


def test_somebody_who_moves_from_the_start_is_never_taken_for_the_room(door):
    watcher = door(None).sees(lambda now: person(place=MIDDLE.swaying(now, 3)), 5, step=0.5)
    assert watcher.cause(person()) == "room_unknown"
    assert watcher.sees(ROOM, 2, step=0.5).cause(person()) is None


def test_somebody_who_stood_very_still_at_the_start_is_unlearnt(door):
    watcher = door(person())
    assert watcher.cause(person()) == "nobody"
    assert watcher.sees(ROOM, 4).cause(person()) is None


def test_a_poster_is_nobody_and_a_visitor_beside_it_is_clear(door):
    room = person(STRANGER, 0, RIGHT._replace(unit=44))
    watcher = door(room)
    assert watcher.cause(room) == "nobody"
    assert watcher.cause(person(place=LEFT, behind=room)) is None


def test_a_screen_that_is_held_still_does_not_become_the_room(door):
    absent = np.zeros_like(figure()(0))
    blank = scenes.showing(
        lambda _: ROOM,
        TABLET,
        lambda _: absent,
        np.full_like(ROOM, 140),
        MIDDLE,
        float,
        rng(),
        False,
    )
    playing = scenes.showing(
        lambda _: ROOM, TABLET, figure(), np.full_like(ROOM, 140), MIDDLE, float, rng(), False
    )
    assert door().sees(blank(0), 9 * MINUTES, step=10).cause(playing(0)) in HIDDEN
    assert door().sees(ELSEWHERE, 9 * MINUTES, step=10).cause(person(behind=ELSEWHERE)) in HIDDEN


def grey(picture):
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def with_tablet(room):
    """A tablet with no face on it, round the place of `person()`'s head."""
    picture = cv2.rectangle(room.copy(), (130, 30), (350, 290), (20, 20, 20), -1)
    return cv2.rectangle(picture, (140, 40), (340, 280), (140, 140, 140), -1)


def on_tablet(room):
    picture = with_tablet(room)
    picture[40:280, 140:340] = person(behind=picture)[40:280, 140:340]
    return picture


def test_a_screen_does_not_become_the_room_while_the_first_picture_is_in_doubt(door):
    with_poster = person(STRANGER, 0, MIDDLE._replace(x=290, y=90, unit=16))
    watcher = door(with_poster).sees(with_tablet(with_poster), 8)
    assert watcher.cause(on_tablet(with_poster)) in HIDDEN


def test_nor_when_the_camera_first_changes_to_night_mode(door):
    night = grey(DETAILED)
    watcher = door(DETAILED).sees(DETAILED // 40, 2).sees(with_tablet(night), 24)
    assert watcher.cause(grey(on_tablet(night))) in HIDDEN
    assert watcher.cause(grey(person(behind=night))) is None


def test_a_paused_video_opens_nothing_however_long_it_has_stood(door):
    shown = video(lambda degrees: degrees)
    watcher = door().sees(shown(0), 15 * MINUTES, step=30)
    assert watcher.cause(shown(0)) == "nobody"
    assert watcher.cause(shown(30)) in {"poster", "nobody"}


def test_somebody_who_lingers_and_a_dark_night_leave_the_room_as_it_was(door):
    poses = [person(degrees=degrees) for degrees in (0, 12)]
    watcher = door().sees(lambda now: poses[int(now / 20) % 2], 15 * MINUTES, step=20)
    assert watcher.cause(poses[0]) is None
    assert watcher.sees(ROOM // 40, 15 * MINUTES, step=60).cause(poses[0]) is None


def test_a_knocked_camera_recovers_in_seconds_and_a_new_view_in_minutes(door):
    room = DETAILED
    matrix = cv2.getRotationMatrix2D((240, 160), 3, 1) + np.array([[0, 0, 25], [0, 0, 9]])
    knocked = cv2.warpAffine(room, matrix, room.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    watcher = door(room)
    assert watcher.cause(person(behind=knocked)) == "room_hidden"
    assert watcher.sees(knocked, 24).cause(person(behind=knocked)) is None
    assert watcher.sees(ELSEWHERE, 13 * MINUTES, step=30).cause(person(behind=ELSEWHERE)) is None
