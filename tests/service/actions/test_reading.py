"""While older bundles are in use, each face's templates all come from that one face."""

import asyncio
from types import SimpleNamespace

import pytest

from gaussianface.errors import BundleError, BusyError, MultipleFacesError, NoFaceError
from gaussianface.pipeline.selection import Selection
from gaussianface.service.actions.reading import Photos, read_with_each
from photos import STRANGER, TWO, one_behind_another


@pytest.fixture(scope="module")
def probes(verifier):
    near, far = verifier.read_faces([one_behind_another(STRANGER, TWO)], Selection())
    return {"n": near, "f": far}


def read(probes, *outcomes):
    """Each outcome is one model's: the faces that it finds (near and far), or its error."""

    async def in_worker_with(model, *_):
        if not isinstance(outcome := outcomes[model.id], str):
            raise outcome("It failed.")
        return [probes[name] for name in outcome]

    models = [SimpleNamespace(id=index, method_name="fused") for index in range(len(outcomes))]
    context = SimpleNamespace(in_worker_with=in_worker_with)
    faces = asyncio.run(read_with_each(context, models, Photos([b""], Selection()), False))
    names = {id(probe): name for name, probe in probes.items()}
    return [{model: names[id(each)] for model, each in face.items()} for face in faces]


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        (["nf", "fn", BundleError, "f"], [{0: "n", 1: "n"}, {0: "f", 1: "f", 3: "f"}]),
        ([NoFaceError, "f", "nf"], [{1: "f", 2: "f"}]),
        (["n", NoFaceError, BundleError, "n"], [{0: "n", 3: "n"}]),
        ([NoFaceError, BundleError, "n"], [{2: "n"}]),
        (["n", "f", MultipleFacesError], [{0: "n"}]),
    ],
)
def test_templates_are_grouped_by_face(probes, outcomes, expected):
    assert read(probes, *outcomes) == expected


@pytest.mark.parametrize(
    ("outcomes", "error"),
    [
        ([BundleError, "n"], BundleError),
        (["n", BusyError], BusyError),
        ([NoFaceError, NoFaceError], NoFaceError),
        ([NoFaceError, BundleError], NoFaceError),
        ([MultipleFacesError, "n"], MultipleFacesError),
        ([NoFaceError, MultipleFacesError, "n"], MultipleFacesError),
    ],
)
def test_what_refuses_the_whole_photo(probes, outcomes, error):
    with pytest.raises(error):
        read(probes, *outcomes)
