"""`calibrate-liveness`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gaussianface.commands.options import LivenessModelName, Model
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.errors import DatasetError

if TYPE_CHECKING:
    from gaussianface.imaging.face_finder import FaceFinder
    from gaussianface.liveness.calibration import Scores
    from gaussianface.liveness.model import LivenessModel

Folder = Annotated[Path, typer.Option(exists=True, file_okay=False, help="Photos of live people.")]


def calibrate_liveness(
    liveness_model: LivenessModelName,
    live: Folder,
    out: Annotated[Path, typer.Option(help="A new folder, for GAUSSIANFACE_LIVENESS_MODEL.")],
    attacks: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Photos of prints and screens."),
    ] = None,
    refuse: Annotated[
        float, typer.Option(min=0.001, max=0.5, help="The share of live faces to refuse.")
    ] = 0.05,
    accept: Annotated[
        float, typer.Option(min=0, max=0.5, help="The most attacks to accept, as a share.")
    ] = 0.05,
    model: Model = DEFAULT_BUNDLE,
) -> None:
    """Set the liveness threshold from photos that the site's own camera took."""
    from gaussianface.liveness import calibration
    from gaussianface.liveness.model import LivenessModel
    from gaussianface.models.bundle import Bundle, check_free

    check_free(out)
    checker, finder = LivenessModel.load(liveness_model), Bundle.load(model).pipeline.finder()
    real = _scores(live, checker, finder)
    threshold = calibration.threshold_refusing([*real.by_photo.values()], refuse)
    fake = _scores(attacks, checker, finder) if attacks else None
    needed = calibration.threshold_accepting([*fake.by_photo.values()], accept) if fake else 0
    if needed > threshold:
        typer.echo(f"Warning: to stop these attacks, over {refuse:.1%} may be refused.", err=True)
        threshold = needed
    checker.save(out, threshold)
    for name, bar in [("Before", checker.recipe.threshold), ("After", threshold)]:
        refused = _share(len(real.by_photo) - real.passing(bar), len(real.by_photo))
        accepted = _share(fake.passing(bar), len(fake.by_photo)) if fake else "not measured"
        typer.echo(
            f"{name}: threshold {bar:.6g}; live faces refused: {refused}; "
            f"attacks accepted: {accepted}"
        )
    if not fake and threshold < checker.recipe.threshold:
        typer.echo("Warning: this threshold is laxer. Check it with --attacks.", err=True)
    typer.echo(f"Set GAUSSIANFACE_LIVENESS_MODEL={out.resolve()} to use it.")


def _scores(folder: Path, checker: "LivenessModel", finder: "FaceFinder") -> "Scores":
    from gaussianface.liveness.calibration import score_photos
    from gaussianface.user_files.photo_files import entries_under, is_photo

    scores = score_photos(filter(is_photo, entries_under(folder)), checker, finder)
    for path, code in scores.left_out.items():
        typer.echo(f"Left out ({code}): {path}", err=True)
    if not scores.by_photo:
        raise DatasetError(f"{folder} holds no photo in which a face was found.")
    return scores


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"
