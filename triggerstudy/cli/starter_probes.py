"""The tag-and-probe turn-on of a first study, for files that look fit for one."""

import re
from collections.abc import Sequence

from triggerstudy.base.schema import Branch
from triggerstudy.cli.peek import is_float, is_set, spelling
from triggerstudy.config.yaml_writer import scalar

# The usual names in a tree of pairs, each with the likeliest pattern first.
_PAIR_MASS = ("pair_?mass", "mass|mll")
_TAG = ("tag_.*",)
_PROBE_PT = ("((probe|el|ele|mu)_)?pt", "ph_et")
_TRIGGER_FLAG = ("(probe_)?(pass_?)?hlt.*", "(probe_)?(pass_?)?l1.*")
_LEPTON_IDS = {"Muon": 13, "Electron": 11}
_BINS = "[10, 20, 25, 30, 35, 40, 50, 100]"


def tag_and_probe(branches: Sequence[Branch], simulations: Sequence[str]) -> list[str]:
    """Its lines. In a tree of pairs it is switched on; for NanoAOD it is a comment, since the trigger is not known.

    `simulations` are the names of the signal samples, if there are data to measure.
    """
    flat = [branch for branch in branches if not branch.lists]
    mass = _first([branch for branch in flat if is_float(branch)], _PAIR_MASS)
    pt = _first(flat, _PROBE_PT)
    flag = _first([branch for branch in flat if not is_float(branch)], _TRIGGER_FLAG)
    if mass and pt and flag and _first(flat, _TAG):
        keys = [f"pass: {scalar(is_set(flag), in_block=True)}", f"x: {scalar(spelling(pt), in_block=True)}"]
        return _lines(keys, spelling(mass), simulations)

    names = {branch.name for branch in branches}
    for lepton, lepton_id in _LEPTON_IDS.items():
        needed = [f"{lepton}_{field}" for field in ("pt", "eta", "phi", "charge")]
        if names.issuperset([*needed, "TrigObj_id", "TrigObj_eta", "TrigObj_phi"]):
            keys = [
                f"for: tag in {lepton} for probe in {lepton}",
                f"where: tag.pt > 30 and tag.charge != probe.charge and {_fired('tag', lepton_id)}",
                f"pass: {_fired('probe', lepton_id)}      # add the path's own pt and filterBits",
                "x: probe.pt",
            ]
            return [f"# {line}" for line in _lines(keys, "mass(tag, probe)", simulations)]
    return []


def _fired(lepton: str, lepton_id: int) -> str:
    return f"any(delta_r({lepton}, t) < 0.1 for t in TrigObj[id == {lepton_id}])"


def _lines(keys: list[str], mass: str, simulations: Sequence[str]) -> list[str]:
    template = f", template: {scalar(simulations[0])}" if simulations else ""
    lines = [
        "turn_ons:                         # peak subtracts the background under the Z; do not cut on the mass",
        "  tag and probe:",
    ]
    lines += [f"    {key}" for key in keys]
    lines.append(f"    bins: {_BINS}")
    lines.append(f"    peak: {{mass: {scalar(mass)}, window: [81, 101]{template}}}")
    return lines


def _first(branches: Sequence[Branch], patterns: Sequence[str]) -> Branch | None:
    """Of several that match, the one with the shortest name: a whole path, say, and not one of its filters."""
    for pattern in patterns:
        matching = [branch for branch in branches if re.fullmatch(pattern, branch.name, re.IGNORECASE)]
        if matching:
            return min(matching, key=lambda branch: len(branch.name))
    return None
