"""Several frames as one try."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from PIL import Image, ImageFilter

from gaussianface.models.bundle import Bundle
from gaussianface.pipeline.selection import Selection
from gaussianface.pipeline.templates import combine
from photos import STRANGER, orl_people

PEOPLE = list(orl_people(6).values())[:12]


def frame(path, blur):
    return np.asarray(Image.open(path).filter(ImageFilter.GaussianBlur(blur)))


@pytest.fixture(scope="module")
def scores(verifier):
    """Of a reading against each person's first photo."""
    method = Bundle.load().methods["fused"]
    references = np.concatenate([verifier.read(paths[0]).template for paths in PEOPLE])
    return lambda reading: method.compare(reading.template.repeat(len(PEOPLE), 0), references).score


def test_frames_help_owners_and_give_strangers_no_more_chances(verifier, scores):
    frames = [[frame(path, 1) for path in paths[1:6]] for paths in PEOPLE]
    singly = np.array([[scores(verifier.read(each)) for each in own] for own in frames])
    pooled = np.array([scores(verifier.read(own)) for own in frames])
    owners = np.eye(len(PEOPLE), dtype=bool)
    assert pooled[owners].mean() > singly.mean(1)[owners].mean() + 0.5
    assert pooled[~owners].mean() < singly.mean(1)[~owners].mean() + 0.1
    assert pooled[~owners].mean() < singly.max(1)[~owners].mean() - 0.3


def test_poor_frames_of_one_person_are_one_person_and_those_of_two_are_not(verifier):
    frames = [[frame(path, 2.5) for path in paths[1:6]] for paths in PEOPLE]
    assert not any(verifier.read(own).denial for own in frames)
    for own, other in pairwise(frames):
        assert verifier.read([*own[:4], other[0]]).denial == "no_match"


def test_two_people_in_like_masks_are_not_one_person(verifier):
    def masked(path):
        pixels = np.array(Image.open(path).convert("RGB"))
        pixels[62:104, 14:78] = 150, 190, 230
        return pixels

    photos = [masked(paths[0]) for paths in PEOPLE]
    assert not any(verifier.read([each, each]).denial for each in photos)
    assert all(verifier.read(pair).denial for pair in combinations(photos, 2))


def test_a_poor_frame_weighs_little_wherever_it_stands(verifier, scores):
    clear, poor = frame(PEOPLE[0][1], 0), frame(PEOPLE[0][2], 2.5)
    first, last = verifier.read([clear, poor]), verifier.read([poor, clear])
    assert (first.frames.best, last.frames.best) == (0, 1)
    assert scores(first) == pytest.approx(scores(last), abs=1e-3)
    to_clear, to_poor = (
        np.abs(scores(first) - scores(verifier.read(each))).mean() for each in (clear, poor)
    )
    assert to_clear < to_poor / 2


def test_a_method_that_cannot_pool_takes_the_clearest_frame(verifier):
    clear, poor = frame(PEOPLE[0][1], 0), frame(PEOPLE[0][1], 1.5)
    alone, pooled = (verifier.read(each, method="2d-jb") for each in (clear, [poor, clear, poor]))
    assert pooled.template == pytest.approx(alone.template, abs=1e-4)
    assert not pooled.denial
    assert verifier.read([clear, STRANGER], method="2d-jb").denial == "no_match"


@pytest.mark.parametrize("count", [4, 5, 60])
def test_any_number_of_frames_is_checked_for_a_second_person(verifier, count):
    method, rng = Bundle.load().methods["fused"], np.random.default_rng(0)
    seen = [
        [verifier.observe(path, Selection("largest"), "fused")[0] for path in paths[:5]]
        for paths in PEOPLE[:6]
    ]
    for own, other in pairwise(seen):
        for strangers in (0, 1, count // 2):
            frames = [(other if n < strangers else own)[n % 5] for n in rng.permutation(count)]
            assert combine(frames, method).denial == ("no_match" if strangers else None)
