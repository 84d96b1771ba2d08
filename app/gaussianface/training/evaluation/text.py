"""An evaluation as plain text. `result` is what `evaluate --json` prints."""

from collections.abc import Iterator
from typing import Any


def as_text(result: dict[str, Any]) -> str:
    lines = [
        "{model} on {name}: {people} people, {photos} photos, "
        "{photos_without_a_face} more without a face".format(**result, **result["data"]),
        "Ranges in brackets are 95% intervals.",
    ]
    for name, figures in result["methods"].items():
        lines += [
            f"\n{name}: {figures['genuine_pairs']:,} genuine and "
            f"{figures['impostor_pairs']:,} impostor pairs",
            f"  balanced accuracy {figures['balanced_accuracy']:.2%}, "
            f"calibration error {figures['calibration_error']:.3f}",
        ]
        if "pairs_accuracy" in figures:
            lines.append(f"  accuracy on the listed pairs {figures['pairs_accuracy']:.2%}")
        lines += [
            f"  {group}, asked {asked}: false matches {false_matches}, misses {misses}"
            for group, asked, false_matches, misses in rate_rows(figures)
        ]
    return "\n".join(lines)


def rate_rows(figures: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    """One method's rates as (group, rate asked, false matches, misses), with their intervals."""
    for group, part in [("everyone", figures), *figures.get("groups", {}).items()]:
        for asked, rates in part["at_fmr"].items():
            false_matches = rates["false_match_rate"], *rates["false_match_interval"]
            misses = (100 * share for share in (rates["miss_rate"], *rates["miss_interval"]))
            yield (
                group,
                asked,
                "{:.2g} ({:.2g} to {:.2g})".format(*false_matches),
                "{:.3g}% ({:.3g}% to {:.3g}%)".format(*misses),
            )
