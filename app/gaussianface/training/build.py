"""Train a bundle: read the photos, fit each method, measure its thresholds, and save."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaussianface.decision.curve import Curve
from gaussianface.defaults import DEFAULT_FMR
from gaussianface.errors import DatasetError
from gaussianface.methods.base import Method
from gaussianface.models.bundle import Bundle, Manifest, check_free
from gaussianface.pipeline.site_calibration import margin_for
from gaussianface.training.data.damaged_copies import damaged_copies
from gaussianface.training.data.datasets import Dataset, read_named_photos
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.fingerprints import fingerprints_of
from gaussianface.training.data.lfw import training_photos
from gaussianface.training.data.splits import at_most_each, thinned
from gaussianface.training.fit.thresholds import measure_thresholds
from gaussianface.training.fit.trainer import Trainer, split_target, unknown_to_fused
from gaussianface.training.fit.uniform import PhotographedAlike, raised_for
from gaussianface.training.measure.trials import run_trials, summarise
from gaussianface.training.origins import (
    check_names,
    origins_of_methods,
    terms_of,
    with_calibration,
)
from gaussianface.training.pretrained import Pretrained
from gaussianface.training.progress import stage
from gaussianface.training.recipe import Recipe

CLEAR_LEAD = 0.01
UNIFORM_PHOTOS = 15  # Of one person.
HELD_BACK, UNIFORM = "held back from the target", "uniform set"
IS_COHORT = "is_cohort"
KEPT = ("target", HELD_BACK, "source")  # The roles of the data that a refit still depends on.


class Measurable(NamedTuple):
    """The target's faces on which thresholds are measured."""

    held_back: Faces
    for_fused: Faces
    own_cohort: bool
    """Whether a cohort is from the target."""


class Fitted(NamedTuple):
    """Each field is by method."""

    methods: dict[str, Method]
    curves: dict[str, Curve]
    validation: dict[str, Any]


def build_bundle(
    recipe: Recipe,
    target: Path,
    sources: Sequence[Path],
    pretrained: Pretrained,
    out: Path,
    uniform: Sequence[Path] = (),
) -> Manifest:
    """Fit the recipe's methods, write the bundle to `out`, and return its manifest.

    `target` holds photos of the kind that the bundle should do well on, and `sources` other
    labelled photos to learn from. Each folder in `uniform` holds people who were photographed
    alike, among whom the thresholds must hold too.
    """
    datasets = [target_photos(target, recipe), *map(training_photos, sources)]
    uniform_sets = _uniform_sets(uniform, recipe)
    check_free(out)
    pretrained.require_regions_for(recipe)
    check_names(recipe, pretrained.origins, [target, *sources, *uniform, *pretrained.folders])
    pretrained = pretrained.ready_for(datasets[0], recipe)
    extractor = pretrained.extractor
    uniform_faces = [extractor.extract(each, recipe.descriptors) for each in uniform_sets]
    target_faces, *source_faces = (extractor.extract(each, recipe.descriptors) for each in datasets)
    trainer = Trainer(target_faces, source_faces, recipe, pretrained.cohorts, pretrained.own_cohort)
    held_back = datasets[0].of_photos(set(trainer.held_back.paths))
    alike = PhotographedAlike(damaged_copies(held_back, extractor, recipe), uniform_faces)
    people = Measurable(trainer.held_back, trainer.for_fused, pretrained.own_cohort)
    fitted = _fit_each(recipe, trainer.fit, people, alike)
    manifest = Manifest(
        name=out.resolve().name,
        default_method=choose_default(fitted.validation),
        recipe=recipe.for_card(),
        training_data=[
            {
                "role": "target",
                **target_faces.summary(),
                IS_COHORT: pretrained.own_cohort,
            },
            {"role": HELD_BACK, **trainer.held_back.summary()},
            *({"role": "source", **faces.summary()} for faces in source_faces),
            *({"role": UNIFORM, **faces.summary()} for faces in uniform_faces),
        ],
        provenance=[*pretrained.origins, *origins_of_methods(recipe, target, sources, uniform)],
        validation=fitted.validation,
        training_fingerprints=fingerprints_of(
            path for faces in (target_faces, *source_faces, *uniform_faces) for path in faces.paths
        ),
    )
    return Bundle(manifest, extractor.pipeline, fitted.methods, fitted.curves).save(out)


def refit_bundle(
    base: Bundle, target: Path, uniform: Sequence[Path], cache: Path, out: Path
) -> Manifest:
    """Write a copy of `base` with new thresholds.

    `target` must be the folder that `base` was trained on. The same people are held back again.
    """
    check_free(out)
    features = "learnt" if base.pipeline.encoder else "plain"
    changes: dict[str, Any] = {"methods": base.manifest.methods, "features": features}
    recipe = Recipe.model_validate(base.manifest.recipe | changes)
    dataset, extractor = target_photos(target, recipe), Extractor(base.pipeline, cache)
    recorded = {each["role"]: each for each in base.manifest.training_data}
    faces = extractor.extract(dataset, recipe.descriptors)
    _, chosen, _ = split_target(faces, np.random.default_rng(recipe.seed))
    if any(recorded.get(HELD_BACK, {}).get(n) != chosen.summary()[n] for n in ("people", "photos")):
        raise DatasetError(f"{base.manifest.id} was not trained on the photos in {target}.")
    uniform_faces = [
        extractor.extract(x, recipe.descriptors) for x in _uniform_sets(uniform, recipe)
    ]
    copies = damaged_copies(dataset.of_photos(set(chosen.paths)), extractor, recipe)
    # A bundle that does not say may have taken its cohort from the target, unless it is ours.
    is_cohort = recorded.get("target", {}).get(IS_COHORT, recipe.network is not None)
    people = Measurable(chosen, unknown_to_fused(faces, chosen, bool(is_cohort)), bool(is_cohort))
    alike = PhotographedAlike(copies, uniform_faces)
    fitted = _fit_each(recipe, base.methods.__getitem__, people, alike)
    known = base.manifest.training_fingerprints
    changes = {
        "name": out.resolve().name,
        "recipe": recipe.for_card(),
        "training_data": [each for each in base.manifest.training_data if each["role"] in KEPT]
        + [{"role": UNIFORM, **each.summary()} for each in uniform_faces],
        "provenance": [
            with_calibration(each, terms_of(uniform, recipe)) if each.part == "methods" else each
            for each in base.manifest.provenance
        ],
        "validation": fitted.validation,
        "evaluation": {},
        "training_fingerprints": known
        and fingerprints_of([path for each in uniform_faces for path in each.paths], known),
    }
    manifest = base.manifest.base.model_copy(update=changes)
    return Bundle(manifest, base.pipeline, fitted.methods, fitted.curves).save(out)


def target_photos(folder: Path, recipe: Recipe) -> Dataset:
    """The photos in the target's folder that the recipe trains on."""
    dataset, rng = training_photos(folder), np.random.default_rng(recipe.seed)
    return thinned(dataset, recipe.photos, rng) if recipe.photos else dataset


def held_back_photos(target: Path, recipe: Recipe, extractor: Extractor) -> Dataset:
    """The target's photos that `build_bundle` holds back under this recipe."""
    dataset = target_photos(target, recipe)
    found = extractor.extract(dataset, ["quality"], quiet=True)
    return dataset.of_photos(set(split_target(found, np.random.default_rng(recipe.seed))[1].paths))


def _uniform_sets(folders: Sequence[Path], recipe: Recipe) -> list[Dataset]:
    rng = np.random.default_rng(recipe.seed)
    return [at_most_each(read_named_photos(each), UNIFORM_PHOTOS, rng) for each in folders]


def _fit_each(
    recipe: Recipe, fit: Callable[[str], Method], people: Measurable, alike: PhotographedAlike
) -> Fitted:
    """Fit each of the recipe's methods, and measure its thresholds."""
    fitted = Fitted({}, {}, {})
    for name in recipe.methods:
        with stage(f"Fitting {name} and measuring its thresholds"):
            method = fitted.methods[name] = fit(name)
            rng, margin = np.random.default_rng(recipe.seed), margin_for(method, recipe.margin)
            trials = run_trials(method, people.for_fused if name == "fused" else people.held_back)
            measured = measure_thresholds(trials.impostor, trials.impostor_people, rng, margin)
            deviation = float(trials.impostor.std())
            fitted.curves[name] = raised_for(measured, method, alike, deviation, people.own_cohort)
            fitted.validation[name] = summarise(trials, fitted.curves[name])
    return fitted


def choose_default(validation: Mapping[str, Any]) -> str:
    """`fused`, unless another method is more accurate by `CLEAR_LEAD`.

    Only `fused` pools frames and searches large galleries quickly. That is worth more than a small
    lead, which may be chance.
    """
    accuracy = {name: figures["balanced_accuracy"] for name, figures in validation.items()}
    if "fused" in accuracy:
        # Beside `fused`, the other methods keep templates that are too large to store.
        accuracy = {name: accuracy[name] for name in ("fused", "jb", "2d-jb") if name in accuracy}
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
