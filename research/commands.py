"""The `train-` commands that rebuild the shipped networks."""

from pathlib import Path
from typing import Annotated

import typer

from gaussianface.arrays import Pixels
from gaussianface.models.onnx_file import read_onnx

Labels = Annotated[list[Path], typer.Argument(help="Files from research/tools/label_faces.py.")]
Unlabelled = Annotated[Path, typer.Option(help="Tight crops of faces, such as FairFace train.")]
Backgrounds = Annotated[Path, typer.Option(help="Pictures of anything but faces.")]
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
LabelledBackgrounds = Annotated[
    Path, typer.Option(exists=True, help="The labels of pictures of anything but faces.")
]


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
    from research.networks.labels import main_landmarks, read_labels
    from research.networks.runs import cached_pictures

    photos = split_unlabelled(read_unlabelled(unlabelled))[0].paths
    pictures = read_unlabelled(backgrounds).paths
    landmarks, taught_by = main_landmarks(read_labels(labels)), Teacher(teacher)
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
    from research.networks.labels import main_landmarks, read_labels
    from research.networks.lbp_encoder import training
    from research.networks.lbp_encoder.examples import Examples
    from research.networks.lbp_encoder.views import FaceSource

    photos = split_unlabelled(read_unlabelled(unlabelled))[0].paths
    landmarks = main_landmarks(read_labels(labels))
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
    labels: Labels,
    backgrounds: LabelledBackgrounds,
    out: RunFolder,
    hours: Hours = 1,
    start_from: StartFrom = None,
    seed: Seed = 0,
    bfloat16: Bfloat16 = False,
) -> None:
    """Train the face detector. Run it again to go on from its checkpoint."""
    _set_up_torch(1)
    import numpy as np

    from research.networks.detector import pages, training
    from research.networks.detector.scenes import SceneSource
    from research.networks.labels import read_labels
    from research.networks.photo_sets import PhotoSet

    rng = np.random.default_rng(seed)
    source = SceneSource(
        [PhotoSet(read_labels([each]), of_people=True) for each in labels],
        PhotoSet(read_labels([backgrounds]), of_people=False),
        [pages.page(rng) for _ in range(pages.COUNT)],
    )
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    schedule = training.Schedule(hours, seed=seed, bfloat16=bfloat16)
    training.train_detector(out, source, schedule, start_from)
    typer.echo(f"Wrote {out / training.NETWORK}.")


def train_landmark_network(
    labels: Labels,
    backgrounds: LabelledBackgrounds,
    detector: Annotated[Path, typer.Option(exists=True, help="From train-detector.")],
    out: RunFolder,
    hours: Hours = 1,
    start_from: StartFrom = None,
    seed: Seed = 0,
    bfloat16: Bfloat16 = False,
) -> None:
    """Train the network that follows the detector. Run it again to go on from its checkpoint."""
    _set_up_torch(1)
    from research.networks.labels import read_labels
    from research.networks.landmark_network import examples, training, views
    from research.networks.photo_sets import PhotoSet

    faces = examples.FaceSource([PhotoSet(read_labels([x]), of_people=True) for x in labels])
    others = PhotoSet(read_labels([backgrounds]), of_people=False)
    source = views.ViewSource.of(faces, others, read_onnx(detector, "detector"), seed)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    schedule = training.Schedule(hours, seed=seed, bfloat16=bfloat16)
    training.train_landmark_network(out, source, schedule, start_from)
    typer.echo(f"Wrote {out / training.NETWORK}.")


def train_pose(
    labels: Labels,
    out: RunFolder,
    hours: Hours = 1,
    start_from: StartFrom = None,
    seed: Seed = 0,
    bfloat16: Bfloat16 = False,
) -> None:
    """Train the network that reads turn and pitch. Run it again to go on from its checkpoint."""
    _set_up_torch(1)
    from research.networks.labels import read_labels
    from research.networks.pose import examples, training, views

    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    source = views.ViewSource(examples.Examples.cached(out / "examples.npz", read_labels(labels)))
    schedule = training.Schedule(hours, seed=seed, bfloat16=bfloat16)
    typer.echo(f"Wrote {training.train_pose_network(out, source, schedule, start_from)}.")


def _set_up_torch(threads: int) -> None:
    import cv2
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Weights of unused channels decay into slow denormal numbers.
    cv2.setNumThreads(1)
