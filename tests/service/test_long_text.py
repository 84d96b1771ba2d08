"""Every route refuses long text before it cleans or splits it."""

import unicodedata

import pytest

from gaussianface.errors import InvalidRequestError
from gaussianface.ids import LONGEST_ID, LONGEST_NAME, clean_groups, clean_id, clean_name
from gaussianface.service.request_checks import MOST_TEXT_BYTES, fault_in_address


@pytest.mark.parametrize("clean", [clean_id, clean_name, lambda text: clean_groups([text])])
def test_long_text_is_never_normalised(monkeypatch, clean):
    monkeypatch.setattr("gaussianface.ids.unicodedata", None)  # It takes quadratic time.
    with pytest.raises(InvalidRequestError):
        clean("a" + "\u0301" * 15_000 + "\u0316" * 15_000)


@pytest.mark.parametrize(("clean", "longest"), [(clean_id, LONGEST_ID), (clean_name, LONGEST_NAME)])
def test_the_longest_text_may_still_come_fully_decomposed(clean, longest):
    text = "\u1f82" * longest  # A letter with three accents, which is the most.
    assert clean(unicodedata.normalize("NFD", text)) == text


def test_a_long_address_is_refused():
    def fault(length):
        return fault_in_address({"raw_path": b"/", "query_string": b"a" * (length - 1)})

    assert fault(MOST_TEXT_BYTES) is None
    assert fault(MOST_TEXT_BYTES + 1).code == "too_large"


def test_the_parts_headers_count_as_text(client):
    part = (
        b"--b\r\nContent-Disposition: form-data; name=%d\r\n"
        + b"X: "
        + b"x" * 4000
        + b"\r\n\r\n\r\n"
    )
    body = b"".join(part % number for number in range(20)) + b"--b--\r\n"
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/v1/detect", content=body, headers=headers).status_code == 413
