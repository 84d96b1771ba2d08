import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image, ImageEnhance, ImageFilter

from gaussianface import GaussianFaceError
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.imaging.decode import MAX_FILE_BYTES, decode
from photos import ONE, STRANGER, TWO, blank, encoded, orl_people

PORTRAIT = Image.open(STRANGER).convert("RGB")
# Read off the picture by a model, to a pixel or two.
PORTRAIT_LANDMARKS = [(118, 101), (162, 104), (139, 126), (117, 140), (160, 143)]


def points_of(face):
    return np.array(list(face.landmarks.model_dump().values()))


def code_of(call, *arguments):
    with pytest.raises(GaussianFaceError) as caught:
        call(*arguments)
    return caught.value.code


@pytest.mark.parametrize("scale", [0.5, 1, 9])
def test_landmarks_are_in_the_photos_own_pixels(verifier, scale):
    (face,) = verifier.detect(np.asarray(PORTRAIT.resize((int(280 * scale), int(300 * scale)))))
    assert_allclose(points_of(face) / scale, PORTRAIT_LANDMARKS, atol=4)
    assert face.box.x < face.landmarks.left_eye[0] < face.box.x + face.box.width / 2


def test_the_aligned_face_needs_no_more_aligning(verifier):
    crop = verifier.align(encoded(PORTRAIT.rotate(15)))
    assert crop.shape == (150, 120, 3)
    points = points_of(verifier.detect(crop)[0])
    assert_allclose(geometry.transform(PAPER_FRAME.matrix(points), points), points, atol=2)


def test_faces_that_fill_the_frame_are_found(verifier):
    found = [len(verifier.detect(paths[0])) for paths in orl_people(1).values()]
    assert set(found) == {1}


@pytest.mark.parametrize("degrees", [30, -30, 90, 180, 270])
def test_tilted_and_turned_photos_still_match(verifier, degrees):
    turned = Image.open(TWO).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=60)
    verdict = verifier.verify(ONE, encoded(turned))
    assert verdict.match
    assert ("rotated" in verdict.warnings) == (abs(degrees) > 45)


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        *(("RGB", kind, {}) for kind in ("WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")),
        *((mode, "PNG", {}) for mode in ("RGBA", "LA", "P", "L")),
        ("CMYK", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("RGB", "MPO", {"save_all": True, "append_images": [PORTRAIT.rotate(90)]}),
    ],
)
def test_formats_and_modes_show_the_same_picture(mode, kind, options):
    grey = geometry.to_grey(decode(encoded(PORTRAIT.convert(mode), kind, **options)))
    assert np.abs(grey.astype(int) - PORTRAIT.convert("L")).mean() < 10


def test_sixteen_bit_grey_is_scaled():
    grey = np.asarray(PORTRAIT.convert("L"))
    assert np.array_equal(decode(encoded(Image.fromarray(grey * np.uint16(257))))[..., 0], grey)


def test_a_face_hidden_by_transparency_is_not_seen(verifier):
    hidden = PORTRAIT.copy()
    hidden.putalpha(0)
    assert verifier.detect(encoded(hidden)) == []


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (400, 600, 3)])
def test_noise_has_no_face(verifier, shape):
    assert verifier.detect(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) == []


def test_a_wall_has_no_face(verifier):
    assert code_of(verifier.align, blank()) == "no_face"


@pytest.mark.parametrize(
    "source",
    [
        b"",
        b"%PDF-1.7",
        STRANGER.read_bytes()[:9000],
        "missing.jpg",
        np.zeros((9, 9)),
        np.zeros(9, "B"),
    ],
    ids=["empty", "pdf", "cut off", "no file", "floats", "flat array"],
)
def test_unreadable_input(source):
    assert code_of(decode, source) == "unreadable_image"


def test_limits():
    assert code_of(decode, bytes(MAX_FILE_BYTES + 1)) == "too_large"
    for side in (10_001, 60_000):  # A header alone: the pixels are never asked for.
        assert code_of(decode, b"P5 %d %d 255 " % (side, side)) == "too_large"


@given(st.integers(0, 600), st.binary(min_size=1, max_size=8))
def test_a_damaged_file_decodes_or_is_refused(at, damage):
    content = ONE.read_bytes()
    try:
        assert decode(content[:at] + damage + content[at + len(damage) :]).shape[2] == 3
    except GaussianFaceError as error:
        assert error.code in ("unreadable_image", "too_large")  # noqa: PT017


@pytest.mark.parametrize(
    ("warnings", "photo"),
    [
        ([], PORTRAIT),
        (["blurred", "low_information"], PORTRAIT.filter(ImageFilter.GaussianBlur(3.5))),
        (["dark", "low_information"], ImageEnhance.Brightness(PORTRAIT).enhance(0.11)),
        (["small_face"], PORTRAIT.resize((126, 135))),
    ],
)
def test_quality_warnings(verifier, warnings, photo):
    assert verifier.verify(ONE, encoded(photo)).warnings == warnings


@given(st.floats(0.1, 10), st.floats(-179, 179))
def test_a_similarity_is_recovered_from_its_points(scale, degrees):
    matrix = geometry.similarity_matrix(
        scale, degrees, np.array([3.0, 4.0]), np.array([50.0, -20.0])
    )
    points = PAPER_FRAME.landmarks
    fitted = geometry.fit_similarity(points, geometry.transform(matrix, points))
    assert_allclose(fitted, matrix, atol=1e-6)


@pytest.mark.parametrize("scale", [0.2, 0.6, 1.0, 2.0])
def test_warping_moves_pixels_where_the_matrix_says(scale):
    image = np.zeros((200, 200), np.uint8)
    image[90:110, 60:80] = 255
    view = geometry.warp(
        image, geometry.similarity_matrix(scale, 20, [70, 100], [40, 50]), (90, 90)
    )
    rows, columns = np.indices(view.shape) + 0.5
    centre = np.average(columns, weights=view), np.average(rows, weights=view)
    assert_allclose(centre, (40, 50), atol=0.1)
