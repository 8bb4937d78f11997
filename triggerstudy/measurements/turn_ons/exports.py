"""Turn-ons in the forms that the field's tools read: hist, ROOT and correctionlib."""

import json
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.display.staging import Staging
from triggerstudy.measurements.shared.record import Statistics
from triggerstudy.measurements.turn_ons.result import Binned, TurnOn
from triggerstudy.stats.estimate import Estimate

_ROOT_INTERVALS = {
    "wilson": "kFWilson",
    "agresti_coull": "kFAC",
    "jeffreys": "kBJeffrey",
    "uniform": "kBUniform",
    "normal": "kFNormal",
}


def _axes(turn_on: TurnOn) -> list[tuple[str, str, Array]]:
    axes = [("x", turn_on.x_label, turn_on.edges), ("y", turn_on.y_label or "", turn_on.y_edges)]
    return [(name, label, edges) for name, label, edges in axes if edges is not None]


def _hist(turn_on: TurnOn, sums: Array) -> Any:
    import hist

    axes = (hist.axis.Variable(edges, name=name, label=label) for name, label, edges in _axes(turn_on))
    histogram = hist.Hist(*axes, storage=hist.storage.Weight())
    histogram[...] = sums.reshape(*histogram.shape, 2)
    return histogram


def to_hists(turn_on: TurnOn, sample: str | None) -> tuple[Any, Any]:
    if turn_on.thresholds:
        raise StudyError(f"choose one of the thresholds first, as .thresholds[{next(iter(turn_on.thresholds))!r}].")
    found = [binned for name, binned in turn_on.samples.items() if sample in (None, name)]
    if len(found) != 1:
        raise StudyError(f"name one of the samples.{suggest(sample or '', turn_on.samples)}")
    return _hist(turn_on, found[0].passed_weights), _hist(turn_on, found[0].total_weights)


def export(results: Any, staging: Staging) -> None:
    import uproot

    corrections = []
    stem = staging.stem("exports", "turn_ons")
    with stem.with_suffix(".root").open("w+b") as stream, uproot.recreate(stream) as file:
        for variant in (variant for turn_on in results.turn_ons.values() for variant in turn_on.variants().values()):
            for sample, binned in variant.samples.items():
                name = staging.stem("exports", f"{variant.name}_{sample}").name.replace("+", "p").replace("-", "m")
                file[f"{name}_passed"], file[f"{name}_total"] = to_hists(variant, sample)
                file[name] = _tefficiency(name, variant, binned, results.statistics)
                corrections.append(
                    _correction(name, f"Efficiency of {variant.name} in {sample}", variant, binned.efficiency, 0)
                )
            if ratio := variant.ratio:
                name = staging.stem("exports", f"{variant.name}_scale_factor").name
                corrections.append(
                    _correction(
                        name, f"{variant.name}: {ratio.numerator} / {ratio.denominator}", variant, ratio.values, 1
                    )
                )
    content = {"schema_version": 2, "description": results.title, "corrections": corrections}
    stem.with_suffix(".json").write_text(json.dumps(content, allow_nan=False))


def _tefficiency(name: str, turn_on: TurnOn, binned: Binned, statistics: Statistics) -> Any:
    """ROOT has only a normal interval for weights, and refuses passed > total. So each bin is given its effective
    number of events, which for equal weights is the plain count."""
    import uproot

    weights, squares = binned.total_weights.T
    events = np.where(weights > 0, weights**2 / np.where(squares > 0, squares, 1), 0)
    passed = events * np.clip(np.nan_to_num([estimate.value for estimate in binned.efficiency]), 0, 1)
    hists = (_hist(turn_on, np.stack([counts, counts], axis=1).round(6)) for counts in (passed, events))
    option = _ROOT_INTERVALS.get(statistics.interval, "kFCP")
    return uproot.writing.to_TEfficiency(name, turn_on.name, *hists, option, statistics.confidence, use_weights=False)


def _correction(name: str, description: str, turn_on: TurnOn, values: list[Estimate], unknown: float) -> dict[str, Any]:
    """The format has no NaN, so a bin without a value holds `unknown`, and 0 under the key `measured`."""
    axes = _axes(turn_on)
    value, low, high = np.array([estimate.interval for estimate in values]).T
    measured = np.isfinite(value)
    value = np.where(measured, np.clip(value, 0, None if unknown else 1), unknown)
    # Where an end is unknown too, the error is 100%.
    ends = {"up": np.where(np.isfinite(high), high, 2 * value), "down": np.nan_to_num(low)}

    def binning(content: Array) -> dict[str, Any]:
        inputs, edges = [axis[0] for axis in axes], [axis[2].tolist() for axis in axes]
        return {
            "nodetype": "multibinning",
            "inputs": inputs,
            "edges": edges,
            "content": content.tolist(),
            "flow": "clamp",
        }

    variations = {"nominal": value, **ends, "measured": measured.astype(float)}
    return {
        "name": name,
        "description": description,
        "version": 1,
        "inputs": [
            {"name": "variation", "type": "string", "description": ", ".join(variations)},
            *({"name": axis, "type": "real", "description": label} for axis, label, _ in axes),
        ],
        "output": {"name": "value", "type": "real"},
        "data": {
            "nodetype": "category",
            "input": "variation",
            "content": [{"key": key, "value": binning(content)} for key, content in variations.items()],
        },
    }
