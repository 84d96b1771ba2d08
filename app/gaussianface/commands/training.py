"""`train`, `train-landmarks`, `train-network` and `download-lfw`."""

from pathlib import Path
from typing import Annotated

import typer

from gaussianface.commands import options
from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.errors import GaussianFaceError
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.imaging.format1.models import ScanningModels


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


def train_landmarks(
    labels: Annotated[list[Path], typer.Argument(help="Files from tools/label_landmarks.py.")],
    out: Annotated[Path, typer.Option(help="The predictor's file.")],
    lfw: Annotated[
        Path | None, typer.Option(help="Of this folder's photos, use its training people's only.")
    ] = None,
    views: Annotated[int, typer.Option(min=1, help="Views cut from each photo.")] = 5,
    trees: Annotated[int, typer.Option(min=1, help="Trees in each cascade.")] = 300,
    seed: int = 0,
) -> None:
    """Train the landmark predictor."""
    from gaussianface.training.networks import landmarks

    out.parent.mkdir(parents=True, exist_ok=True)
    points = landmarks.read_labels(labels, lfw)
    landmarks.train_landmarks(points, out, views=views, trees=trees, seed=seed)


def train_network(
    unlabelled: Annotated[Path, typer.Option(help="Tight crops of faces, such as FairFace train.")],
    teacher: Annotated[Path, typer.Option(exists=True, help="MobileFaceNet as ONNX.")],
    out: Annotated[Path, typer.Option(help="The ONNX file; its checkpoint lies beside it.")],
    rounds: Annotated[int, typer.Option(min=1, help="Each takes a few minutes on one core.")],
    source: options.Sources = None,
    start_from: Annotated[
        Path | None, typer.Option(exists=True, help="The .weights.onnx file of an earlier run.")
    ] = None,
    seed: int = 0,
    bfloat16: Annotated[
        bool, typer.Option(help="Faster on processors that have it, and far slower on others.")
    ] = False,
    landmarks: options.LandmarksFile = None,
    cache: options.Cache = DEFAULT_CACHE,
) -> None:
    """Distil a face network from a teacher. Run it again to go on from its checkpoint."""
    try:
        from gaussianface.training.networks.small_descriptor.distillation import (
            Schedule,
            Teacher,
            distil,
        )
    except ModuleNotFoundError as error:
        raise GaussianFaceError("This needs PyTorch: pip install '.[network]'") from error
    from gaussianface.training.data.datasets import read_people_folders, read_unlabelled
    from gaussianface.training.data.extraction import Extractor
    from gaussianface.training.data.unlabelled import gather_crops, split_unlabelled
    from gaussianface.training.pretrained import shipped_predictor

    out.parent.mkdir(parents=True, exist_ok=True)
    datasets = [split_unlabelled(read_unlabelled(unlabelled))[0]]
    datasets += map(read_people_folders, source or [])
    extractor = Extractor(FacePipeline(ScanningModels(landmarks or shipped_predictor())), cache)
    crops = gather_crops(datasets, extractor)
    distil(crops, Teacher(teacher), Schedule(rounds, seed=seed, bfloat16=bfloat16), out, start_from)
