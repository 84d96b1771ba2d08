import io
import json
import os
import pickle

import numpy as np
import pytest

from gaussianface import Verifier
from gaussianface.errors import FmrUnsupportedError, NoFaceError
from gaussianface.pipeline.selection import Selection
from gaussianface.workers.jobs import JobReply, aligned_png
from gaussianface.workers.messages import LENGTHS, read_reply, write_reply
from photos import ONE, TWO, two_people


def sent(function, value=None, error=None):
    write_reply(pipe := io.BytesIO(), JobReply(value, error, {"decode": 0.25}))
    outcome = read_reply(io.BytesIO(pipe.getvalue()), function)
    assert outcome.seconds == {"decode": 0.25}
    return outcome


def framed(value, raw=b""):
    text = json.dumps([value, None, {}]).encode()
    return LENGTHS.pack(len(text), len(raw)) + text + raw


def test_values_arrive_exactly_and_with_their_types(verifier):
    verdict = verifier.verify(ONE, TWO, explain=True)
    assert sent(Verifier.verify, verdict).value == verdict
    assert sent(aligned_png, bytes(range(256))).value == bytes(range(256))
    for method in verifier.card.methods:
        templates = verifier.read_faces([two_people()], Selection(), method)
        for got, each in zip(sent(Verifier.read_faces, templates).value, templates, strict=True):
            np.testing.assert_array_equal(got.template, each.template, strict=True)
            assert (got.face, got.warnings) == (each.face, each.warnings)


@pytest.mark.parametrize("error", [NoFaceError("None.", "image_b"), FmrUnsupportedError(1e-5)])
def test_errors_arrive_with_their_class_and_facts(error):
    got = sent(Verifier.verify, error=error).error
    assert (type(got), str(got), got.extras()) == (type(error), str(error), error.extras())


def test_a_pickle_is_never_loaded(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    content = pickle.dumps(MakesFolder())
    as_objects = {"$raw": [0, len(content)], "dtype": "O", "shape": [1]}
    for reply in (content, LENGTHS.pack(len(content), 0) + content, framed(as_objects, content)):
        with pytest.raises(ValueError):  # noqa: PT011
            read_reply(io.BytesIO(reply), Verifier.features)
    assert not (tmp_path / "ran").exists()


def test_a_value_of_the_wrong_type_or_a_cut_reply_is_refused():
    with pytest.raises(ValueError, match="validation error"):
        read_reply(io.BytesIO(framed({"match": True})), Verifier.verify)
    with pytest.raises(EOFError):
        read_reply(io.BytesIO(framed([])[:-1]), Verifier.detect)
