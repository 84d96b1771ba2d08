"""LFW's protocols, on ORL people laid out as LFW is."""

import json

import pytest
from PIL import Image

from gaussianface.errors import DatasetError
from gaussianface.training.data.lfw import Lfw, training_photos
from gaussianface.training.evaluation import view2
from gaussianface.training.fit.trainer import Trainer
from gaussianface.training.recipe import read_recipe
from photos import orl_people
from servers import run

NAMES = [f"Subject_{number}" for number in range(20)]
FOLDS = [f"{a}\t1\t2\n{a}\t3\t{b}\t1\n" for a, b in zip(NAMES[::2], NAMES[1::2], strict=True)]


@pytest.fixture
def lfw(tmp_path):
    for name, paths in zip(NAMES, orl_people(4).values(), strict=False):
        (tmp_path / "images" / name).mkdir(parents=True)
        for number, path in enumerate(paths[:4], 1):
            Image.open(path).save(tmp_path / "images" / name / f"{name}_{number:04d}.jpg")
    lists = {
        "peopleDevTrain": "14\n" + "".join(f"{name}\t4\n" for name in NAMES[:14]),
        "peopleDevTest": "6\n" + "".join(f"{name}\t4\n" for name in NAMES[14:]),
        # Subject_18's first two photos score near even odds, so any refit could tip that pair.
        "pairsDevTest": "3\n" + "".join(FOLDS[7:]).replace("_18\t1\t2", "_18\t2\t3"),
        "pairs": "10\t1\n" + "".join(FOLDS),
    }
    for name, text in lists.items():
        (tmp_path / f"{name}.txt").write_text(text)
    return tmp_path


def test_training_sees_only_the_training_people(lfw):
    assert set(training_photos(lfw).people) == set(NAMES[:14])


def test_each_fold_is_refitted_without_its_people(lfw, pretrained, monkeypatch):
    unseen = []

    def watched(target, *rest):
        unseen.append(set(NAMES) - set(target.people))
        return Trainer(target, *rest)

    monkeypatch.setattr(view2, "Trainer", watched)
    result = view2.cross_validate(read_recipe("jb", pca=40, pairs=200), lfw, [], pretrained)
    assert unseen == [set(NAMES[start : start + 2]) for start in range(0, 20, 2)]
    assert result["jb"]["accuracy"] > 0.7


def test_evaluate_uses_the_test_people_and_pairs(lfw, cache, verifier):
    result = json.loads(run("evaluate", "--data", lfw, "--cache", cache, "--json").stdout)
    assert result["data"]["people"] == 6
    assert result["methods"]["fused"]["pairs_accuracy"] == 1
    for method, figures in result["methods"].items():
        right = [
            (verifier.verify(a, b, method=method).probability > 0.5) == same
            for a, b, same in Lfw(lfw).test_pairs()
        ]
        assert figures["pairs_accuracy"] == pytest.approx(sum(right) / len(right), abs=1e-3)


def test_every_method_is_accurate_on_all_pairs(lfw, cache):
    """Over all twenty people, since among six the figure turns on who they are."""
    (lfw / "peopleDevTest.txt").write_text("20\n" + "".join(f"{name}\t4\n" for name in NAMES))
    result = json.loads(run("evaluate", "--data", lfw, "--cache", cache, "--json").stdout)
    for method, figures in result["methods"].items():
        least = 0.95 if method in ("fused", "fe-bc-net") else 0.8
        assert figures["balanced_accuracy"] >= least, method


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", ";").replace("\n", ";\n") + ";;;\n\n",
        lambda text: '"' + text.replace("\t", '","').replace("\n", '"\n"') + '"',
    ],
    ids=["windows", "spreadsheet", "quoted"],
)
def test_lists_as_users_save_them(lfw, resave):
    clean = Lfw(lfw).folds()
    (lfw / "pairs.txt").write_bytes(resave((lfw / "pairs.txt").read_text()).encode())
    assert Lfw(lfw).folds() == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1\nSubject_0\t1\n", "line 2: expected"),
        (b"1\nSubject_0\t1\t9\n", "line 2: .*Subject_0_0009.jpg does not exist"),
        ("Subject_0\t1\t2".encode("utf-16"), "not UTF-8"),
        (b"", "lists nothing"),
    ],
)
def test_faults_in_a_list_are_named(lfw, content, message):
    (lfw / "pairsDevTest.txt").write_bytes(content)
    with pytest.raises(DatasetError, match=message):
        Lfw(lfw).test_pairs()
