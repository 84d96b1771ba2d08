"""The GaussianFace paper's comparisons on LFW View 1's test pairs, adding one source at a time."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from gaussianface.arrays import Floats
from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import choose_anchors, fit_classifier, maximise_evidence
from gaussianface.gp.dgplvm import Domain
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.posterior import Latent
from gaussianface.methods.base import Method
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.fit.codebook import make_codebook
from gaussianface.training.fit.last_stage import fit_linear_classifier
from gaussianface.training.fit.latent import Domains, fit_latent_classifier
from gaussianface.training.fit.patches import PatchTrainer
from gaussianface.training.fit.trainer import Trainer
from gaussianface.training.measure.trials import listed_accuracy
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import read_recipe

BASELINE_PAIRS = 6000  # An SVM's time grows faster than its data.


class Baseline:
    """Another classifier, followed by our last stage fitted on the same held-back people."""

    def __init__(self, decide: Callable[[Floats], Floats], validation: Domain) -> None:
        self._decide = decide
        self._last = fit_linear_classifier(decide(validation.observed)[:, None], validation.labels)

    def predict(self, inputs: Floats) -> Latent:
        return self._last.predict(self._decide(inputs)[:, None])


def pooled(domains: Domains, most: int) -> Domain:
    """A sample of all domains' pairs together, for baselines that cannot tell domains apart."""
    inputs, same = map(np.concatenate, zip(domains.target, *domains.sources, strict=True))
    rows = np.random.default_rng(0).permutation(len(same))[:most]
    return Domain(inputs[rows].astype(float), same[rows])


def plain_gp(inputs: Floats, same: Floats) -> Callable[[Floats], Floats]:
    """Fit a Gaussian process classifier with no latent space, and return its scoring function."""
    precisions = 1 / inputs.var(0) / inputs.shape[1]
    anchors = maximise_evidence(
        Anchors(Kernel(10.0, precisions / 4, 1.0), choose_anchors(inputs, 64)),
        inputs,
        same,
        lowest=Kernel(0.1, precisions / 100, 0.01),
        highest=Kernel(100.0, precisions * 10, 10.0),
    )
    posterior = fit_classifier(anchors, inputs, same)
    return lambda new: posterior.predict(new).score


def classifiers(trainer: PatchTrainer) -> Iterator[tuple[str, Any]]:
    """Each alternative to `bc`'s classifier, by name, fitted on the same patch similarities."""
    domains, recipe = trainer.similarities, trainer.recipe
    sample = pooled(domains, BASELINE_PAIRS)
    for name, model in {
        "SVM": SVC(),
        "Logistic regression": LogisticRegression(C=0.01),
        "AdaBoost": AdaBoostClassifier(n_estimators=100, random_state=0),
    }.items():
        fitted = make_pipeline(StandardScaler(), model).fit(*sample)
        yield name, Baseline(fitted.decision_function, domains.validation)
    yield "GP classification", Baseline(plain_gp(*sample), domains.validation)
    together = Domains(pooled(domains, recipe.pairs), [], domains.validation)
    yield "GPLVM", fit_latent_classifier(together, recipe.model_copy(update={"sigmas": [np.inf]}))
    yield "DGPLVM", fit_latent_classifier(together, recipe)


def methods(trainer: PatchTrainer) -> Iterator[tuple[str, Method]]:
    """Each row of the table, by name: the baselines, and our three methods."""
    bc = trainer.bc()
    for name, classifier in classifiers(trainer):
        yield name, replace(bc, classifier=classifier)
    yield "`bc`", bc
    ours, joint = trainer.codebook, trainer.joint_vectors.target.observed
    for name, model in {
        "k-means codebook": KMeans(len(ours.centres), random_state=0),
        "GMM codebook": GaussianMixture(len(ours.centres), covariance_type="diag", random_state=0),
    }.items():
        yield name, trainer.fe(make_codebook(ours.classifier, joint, model.fit_predict(joint)))
    yield "`fe`", trainer.fe()
    yield "`fe-bc`", trainer.fe_bc()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--source", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    lfw, recipe = Lfw(arguments.data), read_recipe("gaussianface-paper")
    target, test, *sources = (
        load_pretrained(DEFAULT_CACHE).extractor.extract(dataset, recipe.descriptors)
        for dataset in (
            lfw.training_people(),
            lfw.test_people(),
            *map(read_people_folders, arguments.source),
        )
    )
    table: dict[str, list[str]] = {}
    for count in range(len(sources) + 1):
        for name, method in methods(Trainer(target, sources[:count], recipe, {}).patches):
            accuracy = listed_accuracy(method, test, lfw.test_pairs())
            table.setdefault(name, []).append(f"{100 * accuracy:.1f}")
            print(f"{count} sources, {name}: {accuracy:.1%}", flush=True)
    print("| Sources |", " | ".join(["none", *(f"+ {each.name}" for each in sources)]), "|")
    print("|---" * (len(sources) + 2) + "|")
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
