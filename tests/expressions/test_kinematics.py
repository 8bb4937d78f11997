"""Which fields mass and delta_r take, against four-vectors added up by hand."""

import math

import numpy as np
import pytest
from helpers import error_of, study_of

# Two objects at eta = 0, back to back: p = 3, m = 4, E = 5 and p = 5, m = 12, E = 13.
MASS = math.sqrt((5 + 13) ** 2 - (5 - 3) ** 2)
MASSLESS = math.sqrt((3 + 5) ** 2 - (5 - 3) ** 2)
FIELDS = {"pt": (3, 5), "eta": (0, 0), "phi": (0, math.pi)}


def mass_of(stored, zipped="", define=None):
    events = {}
    for name, (first, second) in (FIELDS | stored).items():
        events[f"a_{name}"] = np.array([float(first)])
        events[f"b_{name}"] = np.array([float(second)])
    objects = {name: f"zip({zipped.replace('X', name)})" if zipped else name for name in "ab"}
    return study_of(events, define=define or {}).evaluate("mass({a}, {b})".format(**objects))[0]


@pytest.mark.parametrize("name", ["E", "e", "energy", "Energy"])
def test_an_energy_gives_the_mass(name):
    assert mass_of({name: (5, 13)}) == pytest.approx(MASS)
    assert mass_of({"x": (5, 13)}, f"pt=X_pt, eta=X_eta, phi=X_phi, {name}=X_x") == pytest.approx(MASS)


def test_an_energy_below_the_momentum_is_used_as_it_is():
    assert mass_of({"E": (2, 13)}) == pytest.approx(math.sqrt(15**2 - 2**2))


def test_a_mass_and_an_energy_must_agree():
    assert mass_of({"E": (5, 13), "m": (4, 12)}) == pytest.approx(MASS)
    assert "disagree" in error_of(lambda: mass_of({"E": (5, 13), "m": (0, 0)}))


def test_a_corrected_field_displaces_its_stored_rival():
    both = {"E": (5, 13), "m": (4, 12)}
    assert mass_of(both, define={"a_E": "a_pt", "b_E": "b_pt"}) == pytest.approx(MASSLESS)
    assert mass_of(both, define={"a_m": "0", "b_m": "0"}) == pytest.approx(MASSLESS)


def test_a_zipped_field_displaces_one_in_another_letter_case():
    events = {f"Jet_{name}": [list(map(float, values))] for name, values in (FIELDS | {"mass": (0, 0)}).items()}
    study = study_of(events, define={"scaled": "zip(Jet, PT=2 * pt)", "heavy": "zip(Jet, M=4 * pt - 8)"})
    assert study.evaluate("mass(scaled[0], scaled[1])")[0] == pytest.approx(2 * MASSLESS)
    assert study.evaluate("mass(heavy[0], heavy[1])")[0] == pytest.approx(MASS)


@pytest.mark.parametrize(
    "stored", [{"PT": (1, 1)}, {"m": (1, 1), "mass": (2, 2)}, {"E": (5, 13), "e": (1, 1)}], ids=str
)
def test_two_fields_for_one_quantity_are_refused(stored):
    assert "both the fields" in error_of(lambda: mass_of(stored))
