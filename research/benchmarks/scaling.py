"""Time and memory of GaussianFace's training as the pairs of each domain grow tenfold."""

import argparse
import time
import tracemalloc
from pathlib import Path

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.gp.classifier import fit_classifier
from gaussianface.training.data.lfw import training_photos
from gaussianface.training.fit.latent import fit_latent_space
from gaussianface.training.fit.trainer import Trainer
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import read_recipe

SIZES = (4000, 40_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="the target, then the sources")
    extractor = load_pretrained(DEFAULT_CACHE).extractor
    target, *sources = (
        extractor.extract(training_photos(folder), ["quadrants"])
        for folder in parser.parse_args().folders
    )
    for pairs in SIZES:
        recipe = read_recipe("bc", features="plain", pairs=pairs, sigmas=[1.0], betas=[0.3])
        trainer = Trainer(target, sources, recipe, {}).patches
        tracemalloc.start()
        started = time.process_time()
        domains = trainer.similarities
        space = fit_latent_space(domains, recipe)
        positions = space.position(domains.target.observed)
        fit_classifier(space.anchors, positions, domains.target.labels).predict(positions)
        seconds, (_, peak) = time.process_time() - started, tracemalloc.get_traced_memory()
        tracemalloc.stop()
        sizes = [len(each.labels) for each in (domains.target, *domains.sources)]
        print(f"Pairs in each domain {sizes}: {seconds:.1f} s of CPU, {peak / 1e6:.0f} MB at most")


if __name__ == "__main__":
    main()
