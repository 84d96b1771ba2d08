"""The headwear, glasses and cameras in the descriptor's damaged views."""

from copy import deepcopy

import cv2
import numpy as np
import pytest

from gaussianface.imaging.crop_frames import NETWORK_FRAME
from gaussianface.imaging.decode import decode
from gaussianface.models.bundle import Bundle
from gaussianface.training.data import cameras
from photos import ONE, STRANGER
from research.networks.descriptor import damaged_views, headwear
from research.networks.descriptor.glasses import clear_glasses
from research.networks.descriptor.views import ViewSource

FAULTS = [*dict.fromkeys(cameras.FAULTS)]
GREY, TEXTURE = (np.full((112, 112, 3), x, np.uint8) for x in (128, (200, 40, 40)))
FOREHEAD, NOSE_AND_MOUTH, EYES = np.s_[:15, 40:72], np.s_[75:97, 44:68], np.s_[49:56, 32:44]


def by_name(kind):
    return kind.__name__


@pytest.fixture(scope="module")
def pipeline():
    return Bundle.load().pipeline


@pytest.fixture(scope="module")
def faces(pipeline):
    finder, photos = pipeline.finder(), map(decode, (STRANGER, ONE))  # The first is in colour.
    return np.stack([NETWORK_FRAME.cut(x, finder.find(x)[0].landmarks) for x in photos])


def drawn(draw, count=20):
    return np.stack([draw(np.random.default_rng(seed)) for seed in range(count)])


@pytest.mark.parametrize("kind", headwear.KINDS, ids=by_name)
def test_headwear_covers_the_top_of_the_head_and_at_most_shades_the_face(kind):
    skin = np.full_like(GREY, (0, 0, 255))
    views = drawn(lambda rng: kind(skin, TEXTURE, rng)).astype(float)
    assert np.median([each[FOREHEAD][..., 2].mean() for each in views]) < 160
    for each in views:
        assert not each[EYES][..., :2].any()
        assert each[NOSE_AND_MOUTH][..., 2].min() > 200


def test_glasses_ring_the_eyes_and_leave_the_rest():
    for view in drawn(lambda rng: clear_glasses(GREY, rng)):
        change = np.abs(view.astype(int) - GREY).max(2)
        assert change[NOSE_AND_MOUTH].max() == change[FOREHEAD].max() == 0
        assert change[EYES].mean() < 30
        assert change[35:72].max() > change[52, 38]


@pytest.mark.parametrize("fault", damaged_views.MOVE_THE_LANDMARKS, ids=by_name)
def test_a_warped_view_is_aligned_again(fault, monkeypatch):
    dots = np.zeros_like(GREY)
    for point in NETWORK_FRAME.landmarks:
        cv2.circle(dots, point.astype(int).tolist(), 2, (255, 255, 255), -1)

    def misalignment(rng):
        rows, columns = np.nonzero(damaged_views.with_fault(dots, fault, rng)[..., 0] > 100)
        offsets = np.column_stack([columns, rows]) - NETWORK_FRAME.landmarks[:, None]
        return np.linalg.norm(offsets, axis=2).min(1).mean()

    aligned = drawn(misalignment).mean()
    monkeypatch.setattr(damaged_views, "MOVE_THE_LANDMARKS", ())
    assert aligned < min(2.5, drawn(misalignment).mean() / 2)


@pytest.mark.parametrize("kind", [*FAULTS, *headwear.KINDS, clear_glasses], ids=by_name)
def test_each_kind_changes_a_copy_that_still_shows_the_person(pipeline, faces, kind):
    def draw(rng):
        if kind in FAULTS:
            return damaged_views.with_fault(face, kind, rng)
        return kind(face, rng) if kind is clear_glasses else kind(face, TEXTURE, rng)

    face = faces[0].copy()
    views = drawn(draw, 5)
    assert (views.shape[1:], views.dtype) == (face.shape, np.uint8)
    assert np.array_equal(face, faces[0])
    assert np.median([cv2.PSNR(each, face) for each in views]) < 35
    owner, stranger, *changed = (
        pipeline.network.describe(x)["embedding"] for x in (*faces, *views)
    )
    assert np.median(np.array(changed) @ (owner - stranger)) > 0.3


def test_damaged_views_draw_on_every_kind(monkeypatch):
    used = []

    def recorded(kind):
        return lambda view, *rest: used.append(kind) or view

    kinds = [*headwear.KINDS, clear_glasses, damaged_views.damaged, *FAULTS]
    monkeypatch.setattr(headwear, "KINDS", [*map(recorded, headwear.KINDS)])
    for name in "clear_glasses", "damaged":
        monkeypatch.setattr(damaged_views, name, recorded(getattr(damaged_views, name)))
    monkeypatch.setattr(damaged_views, "with_fault", lambda v, fault, _: used.append(fault) or v)
    for seed in range(300):
        before = len(used)
        damaged_views.damaged_view(GREY, TEXTURE, np.random.default_rng(seed))
        assert len(used) > before
    assert set(used) == set(kinds)


@pytest.mark.parametrize("last_phase", [False, True])
def test_the_teacher_sees_clean_faces_and_only_the_last_phase_damages_any(faces, last_phase):
    pytest.importorskip("torch")
    from research.networks.descriptor.distillation import Schedule, draw_batch

    source, rng = ViewSource(faces, cv2.resize(TEXTURE, (224, 224))[None]), np.random.default_rng(0)
    batch = draw_batch(source, Schedule(), last_phase, deepcopy(rng))
    assert np.array_equal(batch.originals, [source.face(rng) for _ in batch.originals])
    same = [np.array_equal(*pair) for pair in zip(batch.views, batch.originals, strict=False)]
    assert same == ([True] * 18 + [False] * 13 if last_phase else [True] * 32)
