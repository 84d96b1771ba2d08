"""Photos that show more than one face."""

import pytest
from PIL import ExifTags, Image, ImageFilter

from gaussianface import Face, GaussianFaceError
from gaussianface.features.network import DescriptorNetwork
from gaussianface.monitoring.timing import stage_times
from gaussianface.pipeline.selection import Selection
from photos import ONE, STRANGER, blank, encoded, two_people


def refusal(call, *arguments, **options):
    with pytest.raises(GaussianFaceError) as caught:
        call(*arguments, **options)
    return caught.value.code, caught.value.field


def test_each_side_may_choose_its_face(verifier):
    assert not verifier.verify(ONE, two_people(), faces_a="central").match
    assert verifier.verify(ONE, two_people(), faces="single", faces_b="central").match
    assert verifier.verify(two_people(), ONE, faces_a="central").match
    strict = refusal(verifier.verify, two_people(), ONE, faces="single", faces_b="largest")
    assert strict == ("multiple_faces", "image_a")
    assert refusal(verifier.verify, ONE, ONE, faces_b="") == ("invalid_request", "faces_b")


def test_every_face_gets_a_template_largest_first(verifier):
    method = verifier.card.default_method
    large, small = verifier.read_faces([two_people()], Selection())
    assert [large.face, small.face] == verifier.detect(two_people())
    for each, choice in ((large, "largest"), (small, "central")):
        alone = verifier.read(two_people(), method=method, faces=choice)
        assert (each.template == alone.template).all()
    (limited,) = verifier.read_faces([two_people()], Selection(limit=1))
    assert (limited.face, limited.warnings) == (large.face, ["multiple_faces"])
    assert verifier.detect(blank()) == []
    assert refusal(verifier.verify_each, ONE, ONE, limit=0) == ("invalid_request", "limit")


def test_one_face_is_compared_with_each_of_a_group(verifier):
    verdicts = verifier.verify_each(ONE, two_people(), fmr=1e-2)
    assert [verdict.match for verdict in verdicts] == [False, True]
    assert verdicts[1] == verifier.verify(ONE, two_people(), fmr=1e-2, faces_b="central")
    assert verifier.verify_each(ONE, two_people(), fmr=1e-2, limit=1) == verdicts[:1]
    assert refusal(verifier.verify_each, ONE, blank()) == ("no_face", "image_b")


def test_each_face_has_its_own_warnings_and_confidence(verifier):
    blurred = Image.open(STRANGER).filter(ImageFilter.GaussianBlur(3.5))
    faces = verifier.verify(STRANGER, encoded(blurred)).faces
    assert (faces.a.warnings, faces.b.warnings) == ([], ["blurred", "low_information"])
    assert 0.5 <= faces.b.confidence < faces.a.confidence <= 1
    assert faces.a.confidence > 0.95


def test_a_face_gives_the_upright_photos_full_size(verifier):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    sideways = Image.open(STRANGER).resize((2001, 2143)).transpose(Image.Transpose.ROTATE_90)
    (face,) = verifier.detect(encoded(sideways, "JPEG", exif=exif))
    assert face.image_size == (2001, 2143)


def test_a_face_can_be_saved_and_kept_in_a_set(verifier):
    (face,) = verifier.detect(ONE)
    assert {Face.model_validate_json(face.model_dump_json())} == {face}


def test_the_network_runs_once_for_each_face_that_needs_it(verifier, monkeypatch):
    crops, describe = [], DescriptorNetwork.describe

    def counting(network, crop):
        crops.append(crop)
        return describe(network, crop)

    monkeypatch.setattr(DescriptorNetwork, "describe", counting)
    with stage_times() as seconds:
        assert len(verifier.locate(two_people(), Selection())) == 2
    assert (crops, seconds.keys()) == ([], {"decode", "detect", "align"})
    verifier.verify(ONE, two_people(), explain=True)
    assert len(crops) == 2
