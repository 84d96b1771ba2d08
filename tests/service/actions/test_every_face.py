"""While older bundles are in use, each face's templates all come from that one face."""

import asyncio
from types import SimpleNamespace

import pytest

from gaussianface.errors import BundleError, BusyError, NoFaceError
from gaussianface.service.actions.every_face import Selection, _read
from photos import STRANGER, TWO, one_behind_another


@pytest.fixture(scope="module")
def readings(verifier):
    near, far = verifier.read_all(one_behind_another(STRANGER, TWO))
    return {"n": near, "f": far}


def read(readings, *outcomes):
    """Each outcome is one model's: the faces that it finds, or its error."""

    async def templates(model, *_):
        if not isinstance(outcome := outcomes[model.id], str):
            raise outcome("It failed.")
        return [readings[name] for name in outcome]

    models = [SimpleNamespace(id=index) for index in range(len(outcomes))]
    context = SimpleNamespace(templates=templates)
    faces = asyncio.run(_read(context, models, b"", Selection(), liveness=False))
    names = {id(reading): name for name, reading in readings.items()}
    return [{model: names[id(each)] for model, each in face.items()} for face in faces]


def test_templates_are_grouped_by_face(readings):
    both = read(readings, "nf", "fn", BundleError, "f")
    assert both == [{0: "n", 1: "n"}, {0: "f", 1: "f", 3: "f"}]
    assert read(readings, "", "f", "nf") == [{1: "f", 2: "f"}]


@pytest.mark.parametrize(
    ("outcomes", "error"),
    [([BundleError, "n"], BundleError), (["n", BusyError], BusyError), (["", ""], NoFaceError)],
)
def test_what_refuses_the_whole_photo(readings, outcomes, error):
    with pytest.raises(error):
        read(readings, *outcomes)
