"""`peak` on real electrons, and in the study that `init` writes."""

import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import SHARED, lists, load, needs_shared, write

from triggerstudy import Study, starter_study

REAL = SHARED / "data/cms-egamma-tnp"


def test_init_subtracts_the_background_in_a_tree_of_pairs(tmp_path):
    random = np.random.default_rng(1)

    def pairs(name, others):
        mass = np.append(random.normal(91, 3, 3000), random.uniform(60, 122, others))
        fired = random.random(len(mass)) < np.repeat([0.9, 0.1], [3000, others])
        pt = random.uniform(20, 60, len(mass))
        return write(tmp_path / name, pair_mass=mass, el_pt=pt, tag_pt=pt, passHltEle30=fired.astype("int32"))

    study = load(tmp_path, starter_study(signal=pairs("z.root", 0), data=pairs("data.root", 3000), folder=tmp_path))
    assert study.config.turn_ons["tag and probe"].template == "signal"
    found = study.run().turn_ons["tag and probe"].samples["data"].integrated
    assert abs(found.value - 0.9) < found.high - found.low < 0.06  # counting in the window gives 0.7


def test_the_recipe_that_init_leaves_for_nanoaod_runs(tmp_path):
    muons = {"pt": [45, 46], "eta": [0, 0], "phi": [0, 3.1], "charge": [1, -1]}
    triggered = {"id": [13], "eta": [0], "phi": [0]}
    muons, triggered = (ak.zip({key: lists([row] * 50) for key, row in own.items()}) for own in (muons, triggered))
    text = starter_study(labelled=write(tmp_path / "a.root", Muon=muons, TrigObj=triggered), folder=tmp_path)
    recipe = text[text.index("# turn_ons:") :].replace("\n# ", "\n").removeprefix("# ")
    found = load(tmp_path, text + recipe).run().turn_ons["tag and probe"].samples["events"]
    assert sum(found.total) == 50 and sum(found.passed) == 0 and found.peaks


@needs_shared
@pytest.mark.parametrize("window", [[81, 101], [70, 110]])
def test_real_electrons_with_a_small_template(window):
    """The template is made of the identified probes of the first half, and the second half is measured."""
    names = ["pair_mass", "el_pt", "passHltEle30WPTightGsf", "passingCutBasedTight122XV1"]
    pairs = uproot.open(REAL / "TnPNTuples_el.root")["fitter_tree"].arrays(names)
    clean = pairs[:500][pairs[:500].passingCutBasedTight122XV1 == 1]
    samples = {"all": {"role": "data", "events": pairs[500:]}, "clean": {"role": "signal", "events": clean}}
    turn_on = {"pass": "passHltEle30WPTightGsf == 1", "x": "el_pt", "bins": [5, 34, 1000], "samples": "all"}
    peak = {"mass": "pair_mass", "window": window, "template": "clean"}
    results = Study({"samples": samples, "turn_ons": {"counted": turn_on, "fitted": turn_on | {"peak": peak}}}).run()
    counted, fitted = (results.turn_ons[name].samples["all"] for name in ("counted", "fitted"))

    # Soft probes are mostly background, which fails. Hard ones have next to none.
    assert fitted.integrated.low > counted.integrated.value
    assert fitted.efficiency[1].low < counted.efficiency[1].high and fitted.efficiency[1].high < 0.9
    failing = fitted.peaks[0].failing
    masses = fitted.peaks[0].edges[1:]
    assert not failing.fit[masses <= 50].any()  # the file has a cut there
    beside_peak = failing.fit[(masses > 62) & (masses < 80)]
    assert np.abs(np.diff(beside_peak, 2)).max() < 0.3 * beside_peak.mean()  # it does not follow the template's noise
