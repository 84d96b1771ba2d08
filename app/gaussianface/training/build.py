"""Train a bundle: read the photos, fit each method, measure its thresholds, and save."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaussianface.defaults import DEFAULT_FMR
from gaussianface.methods.base import Method
from gaussianface.methods.calibration import Calibration
from gaussianface.models.bundle import Bundle, Manifest, check_free
from gaussianface.training.data.damaged_copies import damaged_copies
from gaussianface.training.data.fingerprints import fingerprints_of
from gaussianface.training.data.lfw import training_photos
from gaussianface.training.data.splits import thinned
from gaussianface.training.fit.thresholds import measure_thresholds, strictest
from gaussianface.training.fit.trainer import Trainer
from gaussianface.training.measure.scoring import impostor_scores, templates_of
from gaussianface.training.measure.trials import run_trials, summarise
from gaussianface.training.pretrained import Pretrained
from gaussianface.training.progress import stage
from gaussianface.training.recipe import Recipe

CLEAR_LEAD = 0.01


def build_bundle(
    recipe: Recipe, target: Path, sources: Sequence[Path], pretrained: Pretrained, out: Path
) -> Manifest:
    """Fit the recipe's methods, write the bundle to `out`, and return its manifest.

    `target` holds photos of the kind that the bundle should do well on, and `sources` other
    labelled photos to learn from.
    """
    datasets = [training_photos(folder) for folder in (target, *sources)]
    extractor, pipeline = pretrained.extractor, pretrained.extractor.pipeline
    check_free(out)
    pretrained.require_regions_for(recipe)
    if recipe.photos:
        datasets[0] = thinned(datasets[0], recipe.photos, np.random.default_rng(recipe.seed))
    target_faces, *source_faces = (extractor.extract(each, recipe.descriptors) for each in datasets)
    trainer = Trainer(
        target_faces, source_faces, recipe, pretrained.cohort, pipeline.network_outputs
    )
    if "embedding" not in recipe.descriptors and "information" not in pipeline.network_outputs:
        pipeline = replace(pipeline, network=None)
    held_back = datasets[0].of_photos(set(trainer.held_back.paths))
    trainer.copies = damaged_copies(held_back, extractor, recipe)

    methods: dict[str, Method] = {}
    calibrations: dict[str, Calibration] = {}
    validation: dict[str, Any] = {}
    for name in recipe.methods:
        with stage(f"Fitting {name} and measuring its thresholds"):
            method = methods[name] = trainer.fit(name)
            rng = np.random.default_rng(recipe.seed)
            trials = run_trials(method, trainer.held_back)
            conditions = [(trials.impostor, trials.impostor_people)] + [
                impostor_scores(method, templates_of(method, poor), poor.person_numbers, rng)
                for poor in trainer.copies.poor
            ]
            margin = recipe.margin if {"embedding", "regions"} & {*method.needs} else 1.0
            calibrations[name] = strictest(
                [measure_thresholds(*c, rng, margin) for c in conditions]
            )
            validation[name] = summarise(trials, calibrations[name])

    manifest = Manifest(
        name=out.resolve().name,
        default_method=choose_default(validation),
        recipe=recipe.for_card(),
        training_data=[
            {"role": "target", **target_faces.summary()},
            {"role": "held back from the target", **trainer.held_back.summary()},
            *({"role": "source", **faces.summary()} for faces in source_faces),
        ],
        validation=validation,
        training_fingerprints=fingerprints_of(
            path for faces in (target_faces, *source_faces) for path in faces.paths
        ),
    )
    return Bundle(manifest, pipeline, methods, calibrations).save(out)


def choose_default(validation: Mapping[str, Any]) -> str:
    """`fused`, unless another method is more accurate by `CLEAR_LEAD`.

    Only `fused` pools frames and searches large galleries quickly. That is worth more than a small
    lead, which may be chance.
    """
    accuracy = {name: figures["balanced_accuracy"] for name, figures in validation.items()}
    if "fused" in accuracy:
        accuracy.pop("fe-bc-net", None)  # Its templates are too large to store.
    return max(accuracy, key=lambda name: accuracy[name] + CLEAR_LEAD * (name == "fused"))


def unsupported_rate_warning(manifest: Manifest) -> str | None:
    """What to tell the user if any of the bundle's methods cannot serve the default rate."""
    lowest = {name: figures["min_fmr"] for name, figures in manifest.validation.items()}
    if not (lacking := {name: rate for name, rate in lowest.items() if rate > DEFAULT_FMR}):
        return None
    # The lowest rate falls with the number of pairs, which grows as the square of the people.
    times = math.ceil(math.sqrt(max(lacking.values()) / DEFAULT_FMR))
    return (
        f"This bundle cannot serve the default false-match rate, {DEFAULT_FMR:g}, with "
        f"{', '.join(lacking)}: too few people were held back to measure it. Requests that do not "
        "ask for a higher rate will fail with fmr_unsupported, and a search of many subjects needs "
        f"a lower rate still. Do not use it at a door. Train on about {times} times as many "
        "people, or keep the shipped bundle and run `gaussianface calibrate` on these photos."
    )
