"""An evaluation as one self-contained HTML page. It holds no photo and no person's name."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from gaussianface.arrays import Floats
from gaussianface.training.evaluation.charts import Axis, line_chart
from gaussianface.training.evaluation.text import rate_rows
from gaussianface.training.measure.metrics import Trials, reliability

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)) }
figure { margin: 1rem } figcaption { font-weight: 600 } span { white-space: nowrap }
svg { max-width: 100%; height: auto } table { border-collapse: collapse }
td, th { padding: .2rem .8rem; border-bottom: 1px solid #ddd; text-align: left }
"""
UNIT_TICKS = np.linspace(0, 1, 6).tolist()


def render(result: dict[str, Any], trials: Mapping[str, Trials]) -> str:
    """The page's HTML. `result` is what `evaluate --json` prints; `trials` are by method."""
    data, methods = result["data"], result["methods"]
    title = escape(f"{result['model']} on {data['name']}")
    summary = _table(
        ["Method", "Genuine pairs", "Impostor pairs", "Balanced accuracy", "Curve error"],
        (
            [name, f"{m['genuine_pairs']:,}", f"{m['impostor_pairs']:,}",
             f"{m['balanced_accuracy']:.2%}", f"{m['calibration_error']:.3f}"]
            for name, m in methods.items()
        ),
    )  # fmt: skip
    rates = _table(
        ["Method", "Group", "Rate asked", "False matches (95%)", "Misses (95%)"],
        ([name, *row] for name, figures in methods.items() for row in rate_rows(figures)),
    )
    warnings = "".join(f"<p><b>Warning:</b> {escape(each)}</p>" for each in result["warnings"])
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{STYLE}</style><h1>{title}</h1>'
        f"{warnings}<p>{data['people']:,} people in {data['photos']:,} photos. No face was found "
        f"in {data['photos_without_a_face']:,} more, which count as misses. People weigh equally "
        f"in miss rates. Intervals are wide when the people are few.</p>{summary}"
        f"<section>{''.join(_charts(trials))}</section><h2>Error rates</h2>{rates}</html>"
    )


def _charts(trials: Mapping[str, Trials]) -> Iterable[str]:
    yield line_chart(
        "Detection error trade-off",
        Axis("False-match rate", [1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.5], probit=True),
        Axis("Miss rate", [0.002, 0.01, 0.05, 0.2, 0.5, 0.9], probit=True),
        {name: _trade_off(each) for name, each in trials.items()},
    )
    yield line_chart(
        "Reliability at even odds",
        Axis("Probability given", UNIT_TICKS),
        Axis("Share that is genuine", UNIT_TICKS),
        {name: reliability(*each.balanced())[:2] for name, each in trials.items()}
        | {"ideal": (np.array([0, 1]), np.array([0, 1]))},
    )
    errors_left = {name: _error_without_doubtful(each) for name, each in trials.items()}
    worst = max(0.01, np.ceil(100 * max(errors.max() for _, errors in errors_left.values())) / 100)
    yield line_chart(
        "Error when the most doubtful pairs are set aside",
        Axis("Share set aside, by least |score|", np.linspace(0, 0.5, 6).tolist()),
        Axis("Error on the rest", np.linspace(0, worst, 6).tolist()),
        errors_left,
    )
    for name, each in trials.items():
        yield line_chart(
            f"Scores of {name}",
            Axis("Score", range(-8, 13, 4)),
            Axis("Density", np.linspace(0, 0.6, 4).tolist()),
            _densities(each),
        )


def _trade_off(trials: Trials) -> tuple[Floats, Floats]:
    """The DET curve: false-match rates, and the miss rate at each."""
    rates = ndtr(np.linspace(ndtri(max(1e-5, 1 / (len(trials.impostor) + 1))), 0, 60))
    return rates, np.array([trials.miss_rate(t) for t in np.quantile(trials.impostor, 1 - rates)])


def _error_without_doubtful(trials: Trials) -> tuple[Floats, Floats]:
    """Shares of pairs set aside, least |score| first, and the error rate on the rest."""
    scores, same, weights = trials.balanced()
    order = np.argsort(-np.abs(scores))
    kept, wrong = np.cumsum(weights[order]), np.cumsum((weights * ((scores >= 0) != same))[order])
    aside = np.linspace(0, 0.5, 51)
    return aside, np.interp(1 - aside, kept, wrong / kept)


def _densities(trials: Trials) -> dict[str, tuple[Floats, Floats]]:
    """Histograms of the genuine and the impostor scores, as bin centres and densities."""
    scores, same, weights = trials.balanced()
    scores, edges = np.clip(scores, -8, 12), np.linspace(-8, 12, 61)
    return {
        name: (
            (edges[1:] + edges[:-1]) / 2,
            np.histogram(scores[rows], edges, weights=weights[rows], density=True)[0],
        )
        for name, rows in {"one person": same, "two people": ~same}.items()
    }


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{row('th', head)}{''.join(row('td', cells) for cells in rows)}</table>"
