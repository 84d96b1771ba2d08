"""The accuracy that each part of GaussianFace adds, on 6,000 pairs of LFW's test people."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.methods.base import Method, compare_pairs
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.latent_classifier import BackConstraint, LatentClassifier
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.data.pairs import balanced_pairs
from gaussianface.training.fit.codebook import make_codebook
from gaussianface.training.fit.folds import joined
from gaussianface.training.fit.last_stage import fit_linear_classifier, fit_probit_line
from gaussianface.training.fit.trainer import Trainer
from gaussianface.training.measure.scoring import templates_of
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import Recipe, read_recipe

PAIRS, SMALL_TARGET, RESAMPLES = 6000, 60, 500


def variants(
    target: Faces, sources: Sequence[Faces], recipe: Recipe, cohorts: Mapping[str, Cohort]
) -> Iterator[tuple[str, Method]]:
    """Each whole method, followed by the variants that are compared with it."""
    trainer = Trainer(target, sources, recipe, cohorts).patches
    alone = Trainer(target, [], recipe, cohorts).patches
    no_prior = replace(trainer, recipe=recipe.model_copy(update={"sigmas": [np.inf]}))
    yield "`bc`", (bc := trainer.bc())
    inputs, same = joined([trainer.similarities.target, trainer.similarities.validation])
    slopes = fit_probit_line(inputs.astype(float), same)[0][:, None]
    line = fit_linear_classifier(inputs @ slopes, same)
    line = replace(line, residual=replace(line.residual, weights=0 * line.residual.weights))
    regression = LatentClassifier(BackConstraint(0 * inputs[0], slopes, 0, 0), line)
    yield "without any GP: a probit regression", replace(bc, classifier=regression)
    yield "without the sources", alone.bc()
    yield "without the KFDA prior", no_prior.bc()

    yield "`fe`", trainer.fe()
    ours, joint = trainer.codebook, trainer.joint_vectors.target.observed
    labels = KMeans(max(2, len(ours.centres)), random_state=0).fit_predict(joint)
    yield "with a k-means codebook", trainer.fe(make_codebook(ours.classifier, joint, labels))
    yield "with no codebook", trainer.fe(make_codebook(ours.classifier, joint, 0 * labels))

    yield "`fe-bc`", trainer.fe_bc()
    yield "without its sources", alone.fe_bc()
    yield "without its KFDA prior", no_prior.fe_bc()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--source", type=Path, action="append", default=[])
    parser.add_argument("--recipe", default="gaussianface-paper", help="or gaussianface")
    parser.add_argument("--brief", action="store_true", help="only `bc`, with and without a GP")
    arguments = parser.parse_args()
    lfw, recipe, rng = Lfw(arguments.data), read_recipe(arguments.recipe), np.random.default_rng(0)
    extractor = (pretrained := load_pretrained(DEFAULT_CACHE)).extractor
    sets = lfw.training_people(), lfw.test_people(), *map(read_people_folders, arguments.source)
    target, test, *sources = (extractor.extract(each, recipe.descriptors) for each in sets)
    names, counts = np.unique(target.people, return_counts=True)
    few = rng.choice(names[(counts >= 3) & (counts <= 10)], SMALL_TARGET, replace=False)
    rows, same = balanced_pairs(people := test.person_numbers, PAIRS, rng)
    # People are resampled, and the same resamples serve every variant.
    drawn = rng.exponential(size=(RESAMPLES, people.max() + 1))[:, people[rows]]
    weights = np.where(same, drawn[..., 0], drawn.prod(-1))
    weights /= 2 * np.where(
        same, weights[:, same].sum(1)[:, None], weights[:, ~same].sum(1)[:, None]
    )
    table, whole = defaultdict(list), np.zeros(len(same))
    for faces in (target, target.take(np.isin(target.people, few))):
        for name, method in islice(
            variants(faces, sources, recipe, pretrained.cohorts), 2 if arguments.brief else None
        ):
            right = 100.0 * (
                (compare_pairs(method, templates_of(method, test), rows).score > 0) == same
            )
            if name.startswith("`"):
                whole = right
                table[name].append(f"{right.mean():.2f} ± {(weights @ right).std():.2f}")
            else:
                table[name].append(
                    f"{(right - whole).mean():+.2f} ± {(weights @ (right - whole)).std():.2f}"
                )
            print(name, table[name][-1], flush=True)
    print(f"| | All training people | {SMALL_TARGET} of them |\n|---|---|---|")
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
