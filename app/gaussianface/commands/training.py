"""`train`, `refit` and `download-lfw`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gaussianface.commands import options
from gaussianface.commands.options import DEFAULT_CACHE

if TYPE_CHECKING:
    from gaussianface.models.bundle import Manifest

Uniform = Annotated[
    list[Path] | None,
    typer.Option(help="People who were photographed alike, as in one studio; may be repeated."),
]


def train(
    recipe: options.RecipeName,
    target: Annotated[Path, typer.Option(help="LFW, or a folder with one sub-folder a person.")],
    out: Annotated[Path, typer.Option(help="The new bundle's folder.")],
    source: options.Sources = None,
    uniform: Uniform = None,
    pca: options.Pca = None,
    depth: options.Depth = None,
    decider: options.Decider = None,
    seed: options.Seed = None,
    weights: options.Weights = None,
    landmarks: options.LandmarksFile = None,
    detector: options.DetectorFile = None,
    network: options.NetworkFile = None,
    encoder: options.EncoderFile = None,
    unlabelled: options.Unlabelled = None,
    cache: options.Cache = DEFAULT_CACHE,
) -> None:
    """Fit a bundle, and measure its thresholds on people held back from the target.

    If it is stopped, run it again. It goes on from what the cache holds.
    """
    from gaussianface.models.bundle import Bundle, check_free
    from gaussianface.training.build import build_bundle, target_photos
    from gaussianface.training.evaluation.beside_shipped import rates_beside_shipped
    from gaussianface.training.pretrained import load_pretrained
    from gaussianface.training.recipe import read_recipe

    chosen = read_recipe(recipe, pca=pca, depth=depth, decider=decider, seed=seed)
    check_free(out)
    pretrained = load_pretrained(
        cache,
        chosen,
        weights=weights,
        landmarks=landmarks,
        detector=detector,
        network=network,
        encoder=encoder,
        unlabelled=unlabelled,
        check_on=target_photos(target, chosen),
    )
    if recipe == "default":
        chosen = pretrained.supported_part_of(chosen)
    manifest = build_bundle(chosen, target, source or [], pretrained, out, uniform or [])
    _report(manifest, out)
    if chosen.network:
        typer.echo(rates_beside_shipped(Bundle.load(out), target, chosen, cache))


def refit(
    model: Annotated[str, typer.Argument(help="A shipped bundle's name, or a bundle's folder.")],
    target: Annotated[Path, typer.Option(help="The folder that the bundle was trained on.")],
    out: Annotated[Path, typer.Option(help="The new bundle's folder.")],
    uniform: Uniform = None,
    cache: options.Cache = DEFAULT_CACHE,
) -> None:
    """Measure a bundle's thresholds again."""
    from gaussianface.models.bundle import Bundle
    from gaussianface.training.build import refit_bundle

    _report(refit_bundle(Bundle.load(model), target, uniform or [], cache, out), out)


def _report(manifest: "Manifest", out: Path) -> None:
    from gaussianface.training.build import unsupported_rate_warning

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
