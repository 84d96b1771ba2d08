"""The `train-` commands that rebuild the shipped networks."""

from pathlib import Path
from typing import Annotated

import typer

from gaussianface.arrays import Pixels
from gaussianface.models.onnx_file import read_onnx

Labels = Annotated[list[Path], typer.Argument(help="Files from research/tools/label_landmarks.py.")]
Unlabelled = Annotated[Path, typer.Option(help="Tight crops of faces, such as FairFace train.")]
Backgrounds = Annotated[Path, typer.Option(help="Pictures of anything but faces.")]
YuNetFile = Annotated[
    Path, typer.Option(exists=True, dir_okay=False, help="YuNet as ONNX, to find the faces.")
]
EspressifFile = Annotated[
    Path, typer.Option(exists=True, dir_okay=False, help="From research/tools/convert_teacher.py.")
]
RunFolder = Annotated[Path, typer.Option(help="A folder for pictures, checkpoints and the result.")]
Hours = Annotated[float, typer.Option(min=0.001, help="Of processor time, in all.")]
StartFrom = Annotated[Path | None, typer.Option(exists=True, help="The .npz of an earlier run.")]
Seed = Annotated[int, typer.Option(min=0)]
Bfloat16 = Annotated[
    bool, typer.Option(help="Faster on processors that have it, and far slower on others.")
]
PeopleSets = Annotated[list[Path], typer.Option(help="LFW, or photos in sub-folders. Repeatable.")]
CropSets = Annotated[list[Path], typer.Option(help="Tight crops of faces. Repeatable.")]
BackgroundSets = Annotated[list[Path], typer.Option(help="Pictures of anything. Repeatable.")]


def train_descriptor(
    labels: Labels,
    unlabelled: Unlabelled,
    backgrounds: Backgrounds,
    teacher: EspressifFile,
    out: RunFolder,
    hours: Hours = 12,
    threads: Annotated[int, typer.Option(min=1, help="Each counts towards --hours.")] = 1,
    start_from: StartFrom = None,
    seed: Seed = 0,
    bfloat16: Bfloat16 = False,
) -> None:
    """Distil the 512-dimensional descriptor. Run it again to go on from its checkpoint."""
    _set_up_torch(threads)
    from gaussianface.training.data.datasets import read_unlabelled
    from gaussianface.training.data.unlabelled import split_unlabelled
    from research.networks.descriptor import crops, run
    from research.networks.descriptor.distillation import Schedule
    from research.networks.descriptor.teacher import Teacher
    from research.networks.descriptor.views import ViewSource
    from research.networks.landmark_network.examples import read_labels
    from research.networks.runs import cached_pictures

    photos = split_unlabelled(read_unlabelled(unlabelled))[0].paths
    pictures = read_unlabelled(backgrounds).paths
    landmarks, taught_by = read_labels(labels), Teacher(teacher)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    views = ViewSource(
        cached_pictures(out / "crops.npy", lambda: crops.aligned_crops(photos, landmarks)),
        cached_pictures(
            out / "backgrounds.npy", lambda: crops.faceless_pictures(pictures, landmarks)
        ),
    )
    schedule = Schedule(hours, seed=seed, bfloat16=bfloat16)
    run.train_descriptor(out, taught_by, views, schedule, start_from)
    typer.echo(f"Wrote {out / run.NETWORK}.")


def train_lbp_encoder(
    labels: Labels,
    unlabelled: Unlabelled,
    backgrounds: Backgrounds,
    teacher: EspressifFile,
    out: RunFolder,
    faces: Annotated[int, typer.Option(min=1, help="Those beyond the photos are blends.")] = 56_000,
    hours: Hours = 0.4,
    seed: Seed = 0,
    bfloat16: Bfloat16 = False,
) -> None:
    """Train the encoding of LBP patches. Run it again to go on from its checkpoint."""
    _set_up_torch(1)
    import torch

    from gaussianface.training.data.datasets import read_unlabelled
    from gaussianface.training.data.unlabelled import split_unlabelled
    from research.networks.descriptor.crops import faceless_pictures
    from research.networks.descriptor.teacher import Targets, Teacher
    from research.networks.landmark_network.examples import read_labels
    from research.networks.lbp_encoder import training
    from research.networks.lbp_encoder.examples import Examples
    from research.networks.lbp_encoder.views import FaceSource

    photos, landmarks = split_unlabelled(read_unlabelled(unlabelled))[0].paths, read_labels(labels)
    pictures = faceless_pictures(read_unlabelled(backgrounds).paths, landmarks)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    source, taught_by = FaceSource(photos, landmarks, pictures), Teacher(teacher)

    def label(views: Pixels) -> Targets:
        with torch.autocast("cpu", torch.bfloat16, bfloat16):
            return taught_by(views)

    examples = Examples.cached(out / "examples.pt", source, label, faces)
    schedule = training.Schedule(hours, seed=seed, bfloat16=bfloat16)
    typer.echo(f"Wrote {training.train_encoder(out, examples, schedule)}.")


def train_detector(
    people: PeopleSets,
    unlabelled: CropSets,
    backgrounds: BackgroundSets,
    teacher: YuNetFile,
    out: RunFolder,
    hours: Hours = 2,
    start_from: StartFrom = None,
    seed: Seed = 0,
) -> None:
    """Train the face detector. Run it again to go on from its checkpoint."""
    _set_up_torch(1)
    import numpy as np

    from gaussianface.training.data.datasets import read_unlabelled
    from gaussianface.training.data.lfw import training_photos
    from research.networks.detector import pages, training
    from research.networks.detector.labels import (
        BACKGROUND_LONG_SIDE,
        PhotoSet,
        YuNetTeacher,
    )
    from research.networks.detector.scenes import SceneSource

    find, rng = YuNetTeacher(teacher), np.random.default_rng(seed)
    datasets = [*map(training_photos, people), *map(read_unlabelled, unlabelled)]
    pictures = [path for folder in backgrounds for path in read_unlabelled(folder).paths]
    source = SceneSource(
        [PhotoSet(each.paths, find, of_people=True, tight=each.tight) for each in datasets],
        PhotoSet(pictures, find, of_people=False, long_side=BACKGROUND_LONG_SIDE),
        [pages.page(rng) for _ in range(pages.COUNT)],
    )
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    training.train_detector(out, source, training.Schedule(hours, seed=seed), start_from)
    typer.echo(f"Wrote {out / training.NETWORK}.")


def train_landmark_network(
    labels: Labels,
    people: PeopleSets,
    unlabelled: CropSets,
    backgrounds: BackgroundSets,
    teacher: YuNetFile,
    detector: Annotated[Path, typer.Option(exists=True, help="From train-detector.")],
    out: RunFolder,
    hours: Hours = 3,
    start_from: StartFrom = None,
    seed: Seed = 0,
) -> None:
    """Train the network that follows the detector. Run it again to go on from its checkpoint."""
    _set_up_torch(1)
    from gaussianface.training.data.datasets import read_unlabelled
    from gaussianface.training.data.lfw import training_photos
    from research.networks.detector.labels import (
        BACKGROUND_LONG_SIDE,
        PhotoSet,
        YuNetTeacher,
    )
    from research.networks.landmark_network import examples, training, views

    find = YuNetTeacher(teacher)
    datasets = [*map(training_photos, people), *map(read_unlabelled, unlabelled)]
    pictures = [path for folder in backgrounds for path in read_unlabelled(folder).paths]
    faces = examples.FaceSource(
        [PhotoSet(each.paths, find, of_people=True, tight=each.tight) for each in datasets],
        examples.read_labels(labels),
    )
    others = PhotoSet(pictures, find, of_people=True, long_side=BACKGROUND_LONG_SIDE)
    source = views.ViewSource.of(faces, others, read_onnx(detector, "detector"), seed)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    training.train_landmark_network(out, source, training.Schedule(hours, seed=seed), start_from)
    typer.echo(f"Wrote {out / training.NETWORK}.")


def train_pose(
    meshes: Annotated[
        list[Path], typer.Argument(exists=True, help="Files from research/tools/label_meshes.py.")
    ],
    out: RunFolder,
    detector: Annotated[
        Path | None,
        typer.Option(exists=True, help="YuNet's ONNX file.", show_default="the shipped detector"),
    ] = None,
    hours: Hours = 2,
    second_process: Annotated[
        bool, typer.Option(help="Draw the views on another core. It counts towards --hours.")
    ] = False,
    start_from: StartFrom = None,
    seed: Seed = 0,
    bfloat16: Bfloat16 = False,
) -> None:
    """Train the network that reads turn and pitch. Run it again to go on from its checkpoint."""
    _set_up_torch(1)
    from gaussianface.imaging.yunet_finder import YuNetModels
    from gaussianface.models.bundle import Bundle
    from research.networks.pose import examples, training, views

    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    yunet = YuNetModels(read_onnx(detector, "detector")) if detector else None
    finder = yunet or Bundle.load().pipeline.finder_models
    source = views.ViewSource(examples.Examples.cached(out / "examples.npz", meshes, finder))
    schedule = training.Schedule(hours, seed=seed, bfloat16=bfloat16, second_process=second_process)
    typer.echo(f"Wrote {training.train_pose_network(out, source, schedule, start_from)}.")


def _set_up_torch(threads: int) -> None:
    import cv2
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Weights of unused channels decay into slow denormal numbers.
    cv2.setNumThreads(1)
