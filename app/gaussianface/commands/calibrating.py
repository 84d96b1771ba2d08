"""`calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gaussianface.commands import options
from gaussianface.defaults import DEFAULT_BUNDLE


def calibrate(
    data: Annotated[Path, typer.Option(help="The camera's photos, with one sub-folder a person.")],
    out: Annotated[Path, typer.Option(help="The new bundle's folder.")],
    references: Annotated[
        Path | None,
        typer.Option(help="The enrolled photos, such as badges': one sub-folder or file a person."),
    ] = None,
    model: options.Model = DEFAULT_BUNDLE,
) -> None:
    """Write a bundle whose false-match rates hold on one camera. Nobody has to enrol again."""
    from gaussianface.models.bundle import Bundle
    from gaussianface.training.calibrate import calibrate_bundle

    manifest = calibrate_bundle(Bundle.load(model), data, references, out)
    for name, figures in manifest.validation.items():
        typer.echo(
            f"{name}, on these photos' {figures['impostor_pairs']:,} impostor pairs; rates under "
            f"{figures['min_measured_fmr']:g} are extrapolated"
        )
        for rate, after in figures["at_fmr"].items():
            before = figures["before"][rate]
            typer.echo(f"  Asked {rate}. Before: {_errors(before)}. After: {_errors(after)}.")
        for search in figures["searches"]:
            asked = f"A search of {search['subjects']:,} people, asked {search['fmr']:g}"
            typer.echo(f"  {asked}. After: misses {_misses(search)}.")
    typer.echo(f"Wrote {manifest.id}. Set GAUSSIANFACE_MODEL={out.resolve()} to serve it.")


def _errors(figures: dict[str, Any]) -> str:
    return f"false matches {figures['false_match_rate']:.2g}, misses {_misses(figures)}"


def _misses(figures: dict[str, Any]) -> str:
    return "not measured" if figures["miss_rate"] is None else f"{figures['miss_rate']:.1%}"
