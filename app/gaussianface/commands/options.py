"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "gaussianface"

Model = Annotated[
    str, typer.Option(envvar="GAUSSIANFACE_MODEL", help="A shipped bundle's name, or a folder.")
]
LivenessModelName = Annotated[
    str, typer.Option(envvar="GAUSSIANFACE_LIVENESS_MODEL", help="A liveness model's folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Cache = Annotated[
    Path,
    typer.Option(envvar="GAUSSIANFACE_CACHE_DIR", help="Where landmarks and features are cached."),
]
RecipeName = Annotated[
    str,
    typer.Argument(
        help="A method, a TOML file, default, gaussianface[-paper], 2d-jb-paper or sface."
    ),
]
Sources = Annotated[
    list[Path] | None, typer.Option(help="Another labelled folder to learn from; may be repeated.")
]
Weights = Annotated[
    Path | None, typer.Option(help="Take YuNet and SFace from this folder; download nothing.")
]
Seed = Annotated[int | None, typer.Option(min=0, help="Seeds every random choice.")]
Pca = Annotated[int | None, typer.Option(help="The PCA size for jb and 2d-jb.")]
Depth = Annotated[
    int | None,
    typer.Option(help="jb and 2d-jb learn from people with at least this many photos."),
]
Decider = Annotated[str | None, typer.Option(help="For 2d-jb: lr, lr2, svm or svm-gaussian.")]
LandmarksFile = Annotated[
    Path | None,
    typer.Option(
        exists=True, dir_okay=False, help="A landmark predictor other than the shipped one."
    ),
]
DetectorFile = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        dir_okay=False,
        help="From `python -m research train-detector`. It needs --landmarks.",
    ),
]
NetworkFile = Annotated[
    Path | None, typer.Option(exists=True, help="A network other than the shipped one.")
]
EncoderFile = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="From `python -m research train-lbp-encoder`."),
]
Unlabelled = Annotated[
    Path | None, typer.Option(help="Tight crops of strangers' faces, for a new cohort.")
]
