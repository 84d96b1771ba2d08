"""`train` and `download-lfw`."""

from pathlib import Path
from typing import Annotated

import typer

from gaussianface.commands import options
from gaussianface.commands.options import DEFAULT_CACHE


def train(
    recipe: options.RecipeName,
    target: Annotated[Path, typer.Option(help="LFW, or a folder with one sub-folder a person.")],
    out: Annotated[Path, typer.Option(help="The new bundle's folder.")],
    source: options.Sources = None,
    pca: options.Pca = None,
    depth: options.Depth = None,
    decider: options.Decider = None,
    seed: options.Seed = None,
    weights: options.Weights = None,
    landmarks: options.LandmarksFile = None,
    detector: options.DetectorFile = None,
    network: options.NetworkFile = None,
    unlabelled: options.Unlabelled = None,
    cache: options.Cache = DEFAULT_CACHE,
) -> None:
    """Fit a bundle, and measure its thresholds on people held back from the target."""
    from gaussianface.training.build import build_bundle, unsupported_rate_warning
    from gaussianface.training.pretrained import load_pretrained
    from gaussianface.training.recipe import read_recipe

    chosen = read_recipe(recipe, pca=pca, depth=depth, decider=decider, seed=seed)
    pretrained = load_pretrained(
        cache,
        chosen,
        weights=weights,
        landmarks=landmarks,
        detector=detector,
        network=network,
        unlabelled=unlabelled,
    )
    if recipe == "default":
        chosen = pretrained.supported_part_of(chosen)
    manifest = build_bundle(chosen, target, source or [], pretrained, out)
    typer.echo(f"Wrote {manifest.id} to {out}; its default method is {manifest.default_method}.")
    for name, figures in manifest.validation.items():
        typer.echo(
            f"{name}: {figures['balanced_accuracy']:.1%} on held-back people; "
            f"ask for a false-match rate of {figures['min_fmr']:g} or more"
        )
    if warning := unsupported_rate_warning(manifest):
        typer.echo(f"Warning: {warning}", err=True)


def download_lfw(folder: Annotated[Path, typer.Argument(help="Where to keep it.")]) -> None:
    """Download Labeled Faces in the Wild, for `--target` and `--data`. It states no licence."""
    from gaussianface.training.data import downloads

    downloads.download_lfw(folder)
    typer.echo(f"LFW is in {folder}.")
