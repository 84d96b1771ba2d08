"""`evaluate` and `cross-validate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gaussianface.commands import options
from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.defaults import DEFAULT_BUNDLE


def evaluate(
    data: Annotated[Path, typer.Option(help="LFW, or a folder with one sub-folder a person.")],
    model: options.Model = DEFAULT_BUNDLE,
    method: Annotated[
        list[str] | None, typer.Option(help="Only this one; may be repeated.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML page here.")] = None,
    groups: Annotated[
        Path | None, typer.Option(help="A CSV file of person,group, for rates within groups.")
    ] = None,
    record: Annotated[bool, typer.Option("--record", help="Keep the figures in the card.")] = False,
    as_json: options.AsJson = False,
    cache: options.Cache = DEFAULT_CACHE,
) -> None:
    """Measure a bundle on people that it was not trained on."""
    from gaussianface.models.bundle import Bundle, bundle_folder
    from gaussianface.training.evaluation.bundle_report import evaluate_bundle
    from gaussianface.training.evaluation.text import as_text

    if report:  # It needs matplotlib. A missing library should stop the command before the work.
        from gaussianface.training.evaluation.page import render

    bundle = Bundle.load(model)
    result, trials = evaluate_bundle(bundle, data, method or [], groups, cache)
    typer.echo(json.dumps(result, indent=2) if as_json else as_text(result))
    for warning in result["warnings"]:
        typer.echo(f"Warning: {warning}", err=True)
    if report:
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(render(result, trials), encoding="utf-8")
    if record:
        bundle.manifest.model_copy(update={"evaluation": result}).write(bundle_folder(model))


def cross_validate(
    recipe: options.RecipeName,
    data: Annotated[Path, typer.Option(help="LFW.")],
    source: options.Sources = None,
    pca: options.Pca = None,
    depth: options.Depth = None,
    decider: options.Decider = None,
    seed: options.Seed = None,
    weights: options.Weights = None,
    unlabelled: options.Unlabelled = None,
    as_json: options.AsJson = False,
    cache: options.Cache = DEFAULT_CACHE,
) -> None:
    """Measure a recipe on LFW View 2, refitting it for each of the ten folds."""
    from gaussianface.training.evaluation import view2
    from gaussianface.training.pretrained import load_pretrained
    from gaussianface.training.recipe import read_recipe

    chosen = read_recipe(recipe, pca=pca, depth=depth, decider=decider, seed=seed)
    pretrained = load_pretrained(cache, chosen, weights=weights, unlabelled=unlabelled)
    result = view2.cross_validate(chosen, data, source or [], pretrained)
    lines = (f"{n}: {r['accuracy']:.2%} ± {r['standard_error']:.2%}" for n, r in result.items())
    typer.echo(json.dumps(result, indent=2) if as_json else "\n".join(lines))
