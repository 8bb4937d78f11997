"""How files store level-1 objects, and the defines that give them one form: MU, EG, TAU, JET, HTT and so on."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import field
from functools import partial
from string import Template

from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.hardware import NotEmulable
from triggerstudy.run.booking import Booking

FindBranch = Callable[[str], str | None]  # from a branch's usual name to its spelling in the files, if they have it

SUM = "SUM"


@frozen
class Format:
    """One way to store one kind of object. In the formulas of its fields, a branch is `$name`."""

    fields: Mapping[str, str]  # the first of them tells whether files have this format
    lowest: Mapping[str, float] = field(default_factory=dict)  # objects below these values are dropped or blurred
    sums: Collection[str] = tuple(hardware.SUMS)


def _calorimeter_phi(iphi: str) -> dict[str, str]:
    return {"phi": f"({iphi} + 0.5) * pi / {hardware.CALORIMETER_PHI_BINS // 2}"}


def _calorimeter_angles(ieta: str, iphi: str) -> dict[str, str]:
    return {"ieta": ieta, "eta": f"({ieta} + 0.5) * {hardware.CALORIMETER_ETA_STEP}", **_calorimeter_phi(iphi)}


def _muon_angles(ieta: str, iphi: str) -> dict[str, str]:
    phi = f"({iphi} + 0.5) * pi / {hardware.MUON_PHI_BINS // 2}"
    return {"ieta": ieta, "eta": f"{ieta} * {hardware.MUON_ETA_STEP}", "phi": phi}


def _nano_calorimeter_iphi(prefix: str) -> str:
    """The stored φ is the bin's number times the step in η, which is nearly that in φ, and is then wrapped."""
    return f"round(${prefix}_phi % (2 * pi) / {hardware.CALORIMETER_ETA_STEP}) % {hardware.CALORIMETER_PHI_BINS}"


def _calorimeter_formats(ntuple: str, nano: str, lowest_in_nano: float) -> list[Format]:
    """An L1Ntuple, a NanoAOD with all level-1 objects, and a central NanoAOD."""
    in_ntuple = {
        "pt": f"${ntuple}IEt / 2",
        **_calorimeter_angles(f"${ntuple}IEta", f"${ntuple}IPhi"),
        "bx": f"${ntuple}Bx",
    }
    in_any_nano = {"bx": f"${nano}_bx"}
    if ntuple == "jet":
        in_ntuple["displaced"] = "$jetHwQual & 1"
        in_any_nano["displaced"] = f"${nano}_hwQual & 1"
    else:
        in_ntuple["iso"] = f"${ntuple}Iso"
        in_any_nano["iso"] = f"${nano}_hwIso"
    in_full_nano = {"pt": f"${nano}_hwPt / 2", **_calorimeter_angles(f"${nano}_hwEta", f"${nano}_hwPhi")}
    ieta = f"round(${nano}_eta / {hardware.CALORIMETER_ETA_STEP})"
    in_nano = {"pt": f"round(2 * ${nano}_pt) / 2", **_calorimeter_angles(ieta, _nano_calorimeter_iphi(nano))}
    return [
        Format(in_ntuple),
        Format(in_full_nano | in_any_nano),
        Format(in_nano | in_any_nano, lowest={"pt": lowest_in_nano}),
    ]


def _muon_formats(version: hardware.Version) -> list[Format]:
    at = "AtVtx" if version >= hardware.FIRST_WITH_MUONS_AT_VERTEX else ""
    in_ntuple = {
        "pt": "($muonIEt - 1) / 2",
        **_muon_angles(f"$muonIEta{at}", f"$muonIPhi{at}"),
        "bx": "$muonBx",
        "quality": "$muonQual",
        "charge": "$muonChg",
        "iso": "$muonIso",
        "upt": "$muonIEtUnconstrained - 1",
        "dxy": "$muonDxy",
        "index": "$muonTfMuonIdx",
    }
    in_any_nano = {
        "bx": "$L1Mu_bx",
        "quality": "$L1Mu_hwQual",
        "iso": "$L1Mu_hwIso",
        "dxy": "$L1Mu_hwDXY",
        "index": "$L1Mu_tfMuonIndex",
    }
    in_full_nano = {
        "pt": "($L1Mu_hwPt - 1) / 2",
        **_muon_angles(f"$L1Mu_hwEta{at}", f"$L1Mu_hwPhi{at}"),
        "charge": "$L1Mu_hwChargeValid * (1 - 2 * $L1Mu_hwCharge)",
        "upt": "$L1Mu_hwPtUnconstrained - 1",
    }
    ieta = f"round($L1Mu_eta{at} / {hardware.MUON_ETA_STEP})"
    iphi = f"round($L1Mu_phi{at} * {hardware.MUON_PHI_BINS // 2} / pi) % {hardware.MUON_PHI_BINS}"
    in_nano = {
        "pt": "round(2 * $L1Mu_pt) / 2",
        **_muon_angles(ieta, iphi),
        "charge": "1 - 2 * $L1Mu_hwCharge",
        "upt": "round($L1Mu_ptUnconstrained)",  # 0 also where it was not measured
    }
    return [
        Format(in_ntuple),
        Format(in_full_nano | in_any_nano),
        Format(in_nano | in_any_nano, lowest={"pt": 3, "quality": 8, "upt": 1}),
    ]


def _sum_formats() -> list[Format]:
    in_ntuple = {"pt": "$sumIEt / 2", "value": "$sumIEt", **_calorimeter_phi("$sumIPhi")}
    in_any_nano = {"type": "$L1EtSum_etSumType", "bx": "$L1EtSum_bx"}
    in_full_nano = {"pt": "$L1EtSum_hwPt / 2", "value": "$L1EtSum_hwPt", **_calorimeter_phi("$L1EtSum_hwPhi")}
    in_nano = {"pt": "round(2 * $L1EtSum_pt) / 2", **_calorimeter_phi(_nano_calorimeter_iphi("L1EtSum"))}
    return [
        Format(in_ntuple | {"type": "$sumType", "bx": "$sumBx"}),
        Format(in_full_nano | in_any_nano),
        Format(in_nano | in_any_nano, sums=("HTT", "ETM", "HTM", "ETMHF")),
    ]


def _formats(version: hardware.Version) -> dict[str, list[Format]]:
    showers = {
        "one_nominal": "$muonShowerOneNominal",
        "one_tight": "$muonShowerOneTight",
        "two_loose": "$muonShowerTwoLooseDiffSectors",
        "bx": "$muonShowerBx",
    }
    return {
        hardware.MUON: _muon_formats(version),
        "EG": _calorimeter_formats("eg", "L1EG", lowest_in_nano=10),
        "TAU": _calorimeter_formats("tau", "L1Tau", lowest_in_nano=24),
        "JET": _calorimeter_formats("jet", "L1Jet", lowest_in_nano=30),
        SUM: _sum_formats(),
        hardware.SHOWER: [Format(showers)],
    }


def name_at(kind: str, bx: int) -> str:
    """The name of the define for one bunch crossing, such as MU or MU_BXM1."""
    if bx == 0:
        return kind
    return f"{kind}_BXP{bx}" if bx > 0 else f"{kind}_BXM{-bx}"


def define_at(kind: str, bx: int) -> str:
    """The text of the define that `name_at` names."""
    if kind in hardware.SUMS:
        return f"{all_crossings(kind)}[it.type == {hardware.SUMS[kind]} and it.bx == {bx}][0]"
    return f"{all_crossings(kind)}[it.bx == {bx}]"


def all_crossings(kind: str) -> str:
    """The name of the define that holds the stored objects of this kind, of every bunch crossing."""
    return f"ALL_{_stored_kind(kind)}"


def _stored_kind(kind: str) -> str:
    return SUM if kind in hardware.SUMS else kind


class StoredObjects:
    """The level-1 objects in the files of one schema.

    Attributes:
        defines: Those that make the objects. It holds bunch crossing 0, and the others that have been asked for.
    """

    def __init__(self, find_branch: FindBranch, version: hardware.Version) -> None:
        self._find_branch = find_branch
        self._formats: dict[str, Format] = {}
        self._absent: dict[str, list[str]] = {}  # for each kind that is not stored, the branches that would show it
        self.defines: dict[str, str] = {}
        for kind, formats in _formats(version).items():
            self._choose_format(kind, formats)
        for kind, chosen in self._formats.items():
            for name in chosen.sums if kind == SUM else [kind]:
                self._define(name, bx=0)

    def _choose_format(self, kind: str, formats: list[Format]) -> None:
        lacking: list[str] = []
        for candidate in formats:
            first_formula = next(iter(candidate.fields.values()))
            needed = [first_formula, candidate.fields["bx"], candidate.fields.get("type", "")]
            missing = self._missing(" ".join(needed))
            if not missing:
                self._formats[kind] = candidate
                self.defines[all_crossings(kind)] = self._zipped(candidate)
                return
            lacking.append(missing[0])
        self._absent[kind] = list(dict.fromkeys(lacking))

    def _missing(self, formula: str) -> list[str]:
        return [name for name in Template(formula).get_identifiers() if self._find_branch(name) is None]

    def _zipped(self, chosen: Format) -> str:
        fields = []
        for name, formula in chosen.fields.items():
            if not self._missing(formula):
                template = Template(formula)
                spellings = {branch: self._find_branch(branch) for branch in template.get_identifiers()}
                fields.append(f"{name}={template.substitute(spellings)}")
        return f"zip({', '.join(fields)})"

    def _define(self, kind: str, bx: int) -> None:
        self.defines[name_at(kind, bx)] = define_at(kind, bx)

    def name(self, kind: str, bx: int) -> str:
        """The name of the define for these objects, or for this sum."""
        chosen = self._format(kind)
        if kind in hardware.SUMS and kind not in chosen.sums:
            raise NotEmulable(f"NanoAOD does not keep the sum {kind}")
        self._define(kind, bx)
        return name_at(kind, bx)

    def require(self, kind: str, field_name: str, lowest: float | None = None) -> None:
        """Raises NotEmulable unless the field is stored, for all objects down to its `lowest` value that matters."""
        chosen = self._format(kind)
        missing = self._missing(chosen.fields[field_name])
        if missing:
            raise NotEmulable(f"the files have no branch {missing[0]}")
        if lowest is not None and lowest < chosen.lowest.get(field_name, lowest):
            raise NotEmulable(f"NanoAOD has {kind} only from a {field_name} of {chosen.lowest[field_name]:g}")

    def require_whole_list(self, kind: str) -> None:
        """Raises NotEmulable unless each object has the position in its list that it had in the hardware."""
        if self._format(kind).lowest:
            raise NotEmulable(f"NanoAOD drops some {kind}, so their positions in the list (SLICE) are unknown")

    def lowest_values(self, kind: str) -> Mapping[str, float]:
        """The lowest threshold that the stored objects allow, for each field on which they have been cut."""
        return self._formats[kind].lowest if kind in self._formats else {}

    def branch_of(self, kind: str, field_name: str) -> str | None:
        """How to write the branch that a field is made from, if the files have it."""
        return self._find_branch(Template(self._formats[kind].fields[field_name]).get_identifiers()[0])

    def _format(self, kind: str) -> Format:
        stored_kind = _stored_kind(kind)
        if stored_kind in self._absent:
            raise NotEmulable(f"the files have no branch {' or '.join(self._absent[stored_kind])}")
        return self._formats[stored_kind]


def objects_in(booking: Booking, version: hardware.Version) -> StoredObjects:
    """Those in the booking's files."""
    return StoredObjects(partial(branch_in, booking), version)


def branch_in(booking: Booking, name: str) -> str | None:
    """How to write a branch of the tree or of a friend, if there is one of this name."""
    if booking.branches.key(name) is not None:
        return name
    for friend in booking.sample.friends:
        if booking.branches.key(f"{friend}.{name}") is not None:
            return f"`{friend}.{name}`"
    return None
