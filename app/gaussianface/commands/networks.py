"""`train-descriptor`."""

from pathlib import Path
from typing import Annotated

import typer

from gaussianface.commands import options
from gaussianface.errors import GaussianFaceError


def train_descriptor(
    unlabelled: Annotated[Path, typer.Option(help="Tight crops of faces, such as FairFace train.")],
    backgrounds: Annotated[Path, typer.Option(help="Pictures of anything but faces.")],
    teacher: Annotated[
        Path, typer.Option(exists=True, dir_okay=False, help="From tools/convert_teacher.py.")
    ],
    detector: Annotated[
        Path, typer.Option(exists=True, dir_okay=False, help="YuNet as ONNX, to align the faces.")
    ],
    out: Annotated[Path, typer.Option(help="A folder for the crops, checkpoints and network.")],
    source: options.Sources = None,
    hours: Annotated[float, typer.Option(min=0.001, help="Of processor time, in all.")] = 12,
    threads: Annotated[int, typer.Option(min=1, help="Each counts towards --hours.")] = 1,
    start_from: Annotated[
        Path | None, typer.Option(exists=True, help="The descriptor.npz of an earlier run.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    bfloat16: Annotated[
        bool, typer.Option(help="Faster on processors that have it, and far slower on others.")
    ] = False,
) -> None:
    """Distil the 512-dimensional descriptor. Run it again to go on from its checkpoint."""
    try:
        import torch
    except ModuleNotFoundError as error:
        raise GaussianFaceError("This needs PyTorch: pip install '.[network]'") from error
    import cv2

    from gaussianface.training.data.datasets import read_people_folders, read_unlabelled
    from gaussianface.training.data.unlabelled import split_unlabelled
    from gaussianface.training.networks.descriptor import run
    from gaussianface.training.networks.descriptor.crops import PortraitAligner
    from gaussianface.training.networks.descriptor.distillation import Schedule
    from gaussianface.training.networks.descriptor.teacher import Teacher
    from gaussianface.training.networks.descriptor.views import ViewSource

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # Weights of unused channels decay into slow denormal numbers.
    cv2.setNumThreads(1)
    datasets = [split_unlabelled(read_unlabelled(unlabelled))[0]]
    datasets += map(read_people_folders, source or [])
    photos = [path for dataset in datasets for path in dataset.paths]
    pictures = read_unlabelled(backgrounds).paths
    aligner, taught_by = PortraitAligner(detector), Teacher(teacher)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    views = ViewSource(
        run.cached_pictures(out / "crops.npy", lambda: aligner.crops(photos)),
        run.cached_pictures(out / "backgrounds.npy", lambda: aligner.backgrounds(pictures)),
    )
    schedule = Schedule(hours, seed=seed, bfloat16=bfloat16)
    run.train_descriptor(out, taught_by, views, schedule, start_from)
    typer.echo(f"Wrote {out / run.NETWORK}.")
