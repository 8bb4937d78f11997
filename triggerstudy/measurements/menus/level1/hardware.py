"""Facts about the global trigger: its objects, their scales, and the cuts and functions of its menus."""

import math
from typing import NamedTuple

ET_STEP = 0.5  # GeV
CALORIMETER_ETA_STEP = 0.0435
CALORIMETER_PHI_BINS = 144
MUON_ETA_STEP = 0.010875
MUON_PHI_BINS = 576
FARTHEST_BX = 2  # the trigger sees this many bunch crossings before and after its own

# The look-up tables keep this many decimals.
DISTANCE_DIGITS = 3
MASS_LIMIT_DIGITS = 1  # of half the squared mass
PT_DIGITS = 1
COSINE_DIGITS = 3
COSINE_DIGITS_WITH_MUON = 4

# No two objects within the scales reach these, so a menu writes them where it means no upper limit.
HIGHEST_DELTA_ETA = 10.0
HIGHEST_DELTA_PHI = round(math.pi, DISTANCE_DIGITS)
HIGHEST_DELTA_R = 10.5
HIGHEST_MASS = 151_982.0

MUON = "MU"
PARTICLES = (MUON, "EG", "TAU", "JET")  # an event has a list of each

# An event has one of each sum. These are their numbers in the files.
SCALAR_SUMS = {"ETT": 0, "HTT": 1, "ETTEM": 16}
VECTOR_SUMS = {"ETM": 2, "HTM": 3, "ETMHF": 8, "HTMHF": 20}
COUNTS = {
    "MBT0HFP": 11,
    "MBT0HFM": 12,
    "MBT1HFP": 13,
    "MBT1HFM": 14,
    "TOWERCOUNT": 21,
    "ASYMET": 23,
    "ASYMHT": 24,
    "ASYMETHF": 25,
    "ASYMHTHF": 26,
}
CENTRALITY = "CENT"
SUMS = SCALAR_SUMS | VECTOR_SUMS | COUNTS | {CENTRALITY: 22}
CENTRALITY_BITS = {f"CENT{bit}": bit for bit in range(8)}

SHOWER = "MUS"
SHOWER_FLAGS = {"MUS0": "one_nominal", "MUS1": "one_tight", "MUS2": "two_loose"}

NEVER_EMULATED = {
    "MUSOOT0": "an out-of-time muon shower",
    "MUSOOT1": "an out-of-time muon shower",
    "ZDCP": "a sum of the zero-degree calorimeter",
    "ZDCM": "a sum of the zero-degree calorimeter",
    "ADT": "a neural network's score",
    "AXO": "a neural network's score",
    "AXOL1TL": "a neural network's score",
    "TOPO": "a neural network's score",
    "CICADA": "a neural network's score",
    "NETETMHF": "a neural network's missing energy",
}

OBJECTS = (*PARTICLES, *SCALAR_SUMS, *VECTOR_SUMS, *COUNTS, *CENTRALITY_BITS, *SHOWER_FLAGS, *NEVER_EMULATED)

# The cuts on one object, with the field that each tests: between two limits, or among listed values.
WINDOW_CUTS = {"ETA": "eta", "PHI": "phi", "UPT": "upt", "INDEX": "index"}
MASK_CUTS = {"QLTY": "quality", "ISO": "iso", "IP": "dxy", "DISP": "displaced"}
_CALORIMETER_CUTS = ("ETA", "PHI", "SLICE")
OBJECT_CUTS = {
    MUON: ("ETA", "PHI", "SLICE", "QLTY", "ISO", "CHG", "UPT", "IP", "INDEX"),
    "EG": (*_CALORIMETER_CUTS, "ISO"),
    "TAU": (*_CALORIMETER_CUTS, "ISO"),
    "JET": (*_CALORIMETER_CUTS, "DISP"),
    **dict.fromkeys(VECTOR_SUMS, ("PHI",)),
}


class Function(NamedTuple):
    """What a function of a menu takes."""

    fewest_objects: int
    most_objects: int
    cuts: tuple[str, ...]


OVERLAP_CUTS = {"ORMDETA": "DETA", "ORMDPHI": "DPHI", "ORMDR": "DR"}  # with the distance that each tests
NEVER_EMULATED_CUTS = {"TBPT": "the pT of a pair", "MASSDR": "a mass divided by ΔR"}
_DISTANCE_CUTS = ("CHGCOR", "TBPT", "DETA", "DPHI", "DR")
FUNCTIONS = {
    "comb": Function(2, 4, ("CHGCOR", "TBPT")),
    "dist": Function(2, 2, _DISTANCE_CUTS),
    "mass": Function(2, 2, (*_DISTANCE_CUTS, "MASS")),
    "mass_inv": Function(2, 2, (*_DISTANCE_CUTS, "MASS")),
    "mass_inv_3": Function(3, 3, ("CHGCOR", "MASS")),
    "mass_inv_upt": Function(2, 2, (*_DISTANCE_CUTS, "MASSUPT")),
    "mass_inv_dr": Function(2, 2, (*_DISTANCE_CUTS, "MASSDR")),
    "mass_trv": Function(2, 2, (*_DISTANCE_CUTS, "MASS")),
    "comb_orm": Function(2, 5, ("TBPT", *OVERLAP_CUTS)),
    "dist_orm": Function(2, 3, (*_DISTANCE_CUTS, *OVERLAP_CUTS)),
    "mass_inv_orm": Function(2, 3, (*_DISTANCE_CUTS, "MASS", *OVERLAP_CUTS)),
    "mass_trv_orm": Function(2, 3, (*_DISTANCE_CUTS, "MASS", *OVERLAP_CUTS)),
}

# Some rules changed between years with no sign of it in a menu but its grammar_version.
Version = tuple[int, ...]
FIRST_WITH_MUONS_AT_VERTEX = (0, 4)
LAST_CLEAR_OF_EVERY_REFERENCE = (0, 6)
FIRST_CLEAR_OF_ONE_REFERENCE = (0, 10)


class NotEmulable(Exception):
    """A seed is valid, but cannot be emulated. The text says why."""
