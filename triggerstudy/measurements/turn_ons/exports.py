"""Turn-ons in the files that the field's tools read: ROOT and correctionlib."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.display.names import UniqueNames, harmless
from triggerstudy.display.outputs import write_text
from triggerstudy.display.staging import Staging
from triggerstudy.measurements.shared.record import Record, Statistics
from triggerstudy.measurements.turn_ons.result import Binned, TurnOn, TurnOns
from triggerstudy.stats.estimate import Estimate, Systematic

_ROOT_INTERVALS = {
    "wilson": "kFWilson",
    "agresti_coull": "kFAC",
    "jeffreys": "kBJeffrey",
    "uniform": "kBUniform",
    "normal": "kFNormal",
}
_ROOT_CLOPPER_PEARSON = "kFCP"


@frozen
class _Efficiency:
    """One sample's curve, and the name that it has in both files."""

    name: str
    turn_on: TurnOn
    sample: str


@frozen
class _Axis:
    name: str
    label: str
    edges: list[float]


def export(turn_ons: TurnOns, record: Record, staging: Staging) -> None:
    """Writes exports/turn_ons.root and exports/turn_ons.json."""
    names = UniqueNames()
    efficiencies = []
    corrections = []
    for turn_on in turn_ons.values():
        for variant in turn_on.variants().values():
            for sample, binned in variant.samples.items():
                name = names.claim(_identifier(f"{variant.name}_{sample}"), suffixes=("_passed", "_total"))
                efficiencies.append(_Efficiency(name, variant, sample))
                variations = _variations(binned.efficiency, highest=1, if_unknown=0)
                corrections.append(_correction(name, f"Efficiency of {variant.name} in {sample}", variant, variations))
            if variant.ratio:
                name = names.claim(harmless(f"{variant.name}_scale_factor"))
                description = f"{variant.name}: {variant.ratio.numerator} / {variant.ratio.denominator}"
                variations = _variations(variant.ratio.values, highest=np.inf, if_unknown=1)
                corrections.append(_correction(name, description, variant, variations))

    stem = staging.stem("exports", "turn_ons")
    _write_root(stem.with_suffix(".root"), efficiencies, record.statistics)
    correction_set = {"schema_version": 2, "description": record.title, "corrections": corrections}
    write_text(stem.with_suffix(".json"), json.dumps(correction_set, allow_nan=False))


def _identifier(name: str) -> str:
    """A name that can be typed at ROOT's prompt."""
    return harmless(name).replace("+", "p").replace("-", "m")


def _write_root(path: Path, efficiencies: list[_Efficiency], statistics: Statistics) -> None:
    import uproot

    # Opened here, since uproot would take a colon in the path for part of a URL.
    with path.open("w+b") as stream, uproot.recreate(stream) as file:
        for each in efficiencies:
            passed, total = each.turn_on.to_hist(each.sample)
            file[f"{each.name}_passed"] = passed
            file[f"{each.name}_total"] = total
            file[each.name] = _tefficiency(each.name, each.turn_on, each.turn_on.samples[each.sample], statistics)


def _tefficiency(name: str, turn_on: TurnOn, binned: Binned, statistics: Statistics) -> Any:
    """A TEfficiency whose bins hold their effective numbers of events, which for equal weights are the plain counts.

    With the weights themselves, ROOT has only a normal interval, and refuses a bin in which passed > total.
    """
    import uproot

    weights, squares = binned.total_weights.T
    total = np.where(weights > 0, weights**2 / np.where(squares > 0, squares, 1), 0)
    if binned.equivalent_entries is not None:
        total = binned.equivalent_entries
    efficiency = np.nan_to_num([estimate.value for estimate in binned.efficiency])
    passed = total * np.clip(efficiency, 0, 1)
    return uproot.writing.to_TEfficiency(
        name,
        turn_on.name,
        _histogram_of_counts(turn_on, passed),
        _histogram_of_counts(turn_on, total),
        _ROOT_INTERVALS.get(statistics.interval, _ROOT_CLOPPER_PEARSON),
        statistics.confidence,
        use_weights=False,
    )


def _histogram_of_counts(turn_on: TurnOn, counts: Array) -> Any:
    counts = counts.round(6)  # so that plain counts come out whole
    return turn_on.histogram(counts, variances=counts)


def _variations(estimates: list[Estimate], highest: float, if_unknown: float) -> dict[str, Array]:
    """Each bin's numbers for correctionlib. It has no NaN, so a bin without a value has 0 under `measured`."""
    value, low, high = np.array([estimate.interval for estimate in estimates]).T
    measured = np.isfinite(value)
    nominal = np.where(measured, np.clip(value, 0, highest), if_unknown)
    # Where an end of the interval is unknown, the error is 100 %.
    up = np.where(np.isfinite(high), high, 2 * nominal)
    down = np.nan_to_num(low)
    variations = {"nominal": nominal, "up": up, "down": down, "measured": measured.astype(float)}
    if not any(estimate.systematic for estimate in estimates):
        return variations

    sizes = [estimate.systematic or Systematic(0, 0) for estimate in estimates]
    systematic_up = np.array([size.up for size in sizes])
    systematic_down = np.array([size.down for size in sizes])
    further = {
        "syst_up": nominal + systematic_up,
        "syst_down": nominal - systematic_down,
        "total_up": nominal + np.hypot(up - nominal, systematic_up),
        "total_down": nominal - np.hypot(nominal - down, systematic_down),
    }
    return variations | {key: np.clip(values, 0, highest) for key, values in further.items()}


def _correction(name: str, description: str, turn_on: TurnOn, variations: dict[str, Array]) -> dict[str, Any]:
    """One correction in version 2 of correctionlib's schema.

    It is spelt out because correctionlib's own classes would make every user install that compiled package, for a
    file that few read. The tests check it against them.
    """
    axes = _axes(turn_on)
    inputs = [{"name": "variation", "type": "string", "description": ", ".join(variations)}]
    inputs += [{"name": axis.name, "type": "real", "description": axis.label} for axis in axes]
    content = [{"key": key, "value": _binning(axes, values)} for key, values in variations.items()]
    return {
        "name": name,
        "description": description,
        "version": 1,
        "inputs": inputs,
        "output": {"name": "value", "type": "real"},
        "data": {"nodetype": "category", "input": "variation", "content": content},
    }


def _axes(turn_on: TurnOn) -> list[_Axis]:
    axes = [_Axis("x", turn_on.x_label, turn_on.edges.tolist())]
    if turn_on.y_edges is not None:
        axes.append(_Axis("y", turn_on.y_label or "", turn_on.y_edges.tolist()))
    return axes


def _binning(axes: list[_Axis], values: Array) -> dict[str, Any]:
    return {
        "nodetype": "multibinning",
        "inputs": [axis.name for axis in axes],
        "edges": [axis.edges for axis in axes],
        "content": values.tolist(),
        "flow": "clamp",
    }
