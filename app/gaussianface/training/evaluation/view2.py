"""LFW View 2: ten folds, each scored by a model refitted without that fold's people."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gaussianface.errors import DatasetError
from gaussianface.training.build import target_photos
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.lfw import Lfw, is_lfw
from gaussianface.training.fit.trainer import Trainer
from gaussianface.training.measure.trials import listed_accuracy
from gaussianface.training.pretrained import Pretrained
from gaussianface.training.progress import console
from gaussianface.training.recipe import Recipe


def cross_validate(
    recipe: Recipe, root: Path, source_folders: Sequence[Path], pretrained: Pretrained
) -> dict[str, Any]:
    """Each method's accuracy at probability 0.5; no threshold is tuned on the test folds."""
    if not is_lfw(root):
        raise DatasetError(f"{root} is not LFW: it needs pairs.txt beside a folder images or lfw.")
    pretrained.require_regions_for(recipe)
    pretrained = pretrained.ready_for(target_photos(root, recipe), recipe)
    lfw = Lfw(root)
    folds = lfw.folds()
    photos = lfw.everyone
    if recipe.photos:  # A slow network reads only the photos that the folds list.
        photos = photos.of_photos({path for fold in folds for pair in fold for path in pair[:2]})
    faces = pretrained.extractor.extract(photos, recipe.descriptors)
    sources = [
        pretrained.extractor.extract(read_people_folders(f), recipe.descriptors)
        for f in source_folders
    ]
    results: dict[str, list[float]] = {name: [] for name in recipe.methods}
    for number, fold in enumerate(folds, 1):
        tested = [path.parent.name for pair in fold for path in pair[:2]]
        target = faces.take(~np.isin(faces.people, tested))
        trainer = Trainer(target, sources, recipe, pretrained.cohorts, pretrained.own_cohort)
        for name, accuracies in results.items():
            accuracies.append(listed_accuracy(trainer.fit(name), faces, fold))
        console.print(f"Fold {number}:", *(f"{n} {each[-1]:.2%}" for n, each in results.items()))
    return {
        name: {
            "accuracy": round(float(np.mean(each)), 4),
            "standard_error": round(float(np.std(each, ddof=1) / np.sqrt(len(each))), 4),
            "folds": each,
        }
        for name, each in results.items()
    }
