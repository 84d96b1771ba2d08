"""An id, a group's name or a badge that is refused is told its one fault, in its own words."""

import pytest

from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_id


@pytest.mark.parametrize(
    ("field", "noun"), [("subject_id", "An id"), ("groups", "A group's name"), ("badge", "A badge")]
)
@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("IT/Ops", "slash"),
        ("7" * 129, "at most 128"),
        ("e\u0301" * 1000, "at most 128"),
        ("10\x0242", "only printable"),
        ("caf\ufffd", "UTF-8"),
        ("1042 ", "space"),
        ("", "needs some"),
        ("..", "cannot be just"),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_the_error_names_the_thing_and_its_fault(field, noun, text, fault):
    with pytest.raises(InvalidRequestError, match=f"{noun} .*{fault}") as caught:
        clean_id(text, field)
    assert caught.value.field == field


def test_the_length_counts_after_accents_are_composed():
    assert clean_id("e\u0301" * 128) == "é" * 128
