"""max_events spreads its events over all files and entries."""

import awkward as ak
import numpy as np
import pytest
from files.samples import data_study
from helpers import write

from triggerstudy import Study
from triggerstudy.files.quick_look import spread_spans
from triggerstudy.files.reading import EntryRange


def chosen(file_entries, clusters, wanted):
    """The entries, numbered through all the files."""
    entries = []
    for number, spans in enumerate(spread_spans(file_entries, clusters, wanted)):
        for span in spans:
            assert 0 <= span.start < span.stop <= file_entries[number]
            entries += [sum(file_entries[:number]) + entry for entry in range(*span)]
    return np.array(entries)


@pytest.mark.parametrize("file_entries", [[1000], [0, 3, 1000, 0, 17], [2] * 500, [1, 10**5]], ids=len)
@pytest.mark.parametrize("wanted", [1, 7, 333, 999, 10**6])
def test_as_many_distinct_events_are_chosen_as_were_asked_for(file_entries, wanted):
    entries = chosen(file_entries, 50, wanted)
    assert len(entries) == min(wanted, sum(file_entries)) and (np.diff(entries) > 0).all()


def test_a_pattern_that_repeats_in_each_file_or_stretch_biases_nothing():
    for file_entries in ([32_000], [1000] * 32, [1000] * 200):
        assert np.mean(chosen(file_entries, 1, 2000) % 1000 < 300) == pytest.approx(0.3, abs=0.04)


def test_data_in_time_order_gives_its_mean_rate_from_few_of_its_baskets(tmp_path, reader, monkeypatch):
    time = np.arange(200_000)
    fired = time % 10 < 10 - time // 20_000  # from always down to one in ten: 55 % in all
    files = [write(tmp_path / f"{n}.root", 500, fired=part) for n, part in enumerate(np.split(fired, [50_000]))]
    baskets = []
    read = EntryRange.read

    def watched(self, cache):
        baskets.extend(range(self.start // 500, (self.stop - 1) // 500 + 1))
        return read(self, cache)

    monkeypatch.setattr(EntryRange, "read", watched)
    study = Study({"samples": {"b": {"role": "background", "files": files, "rate": "1 kHz"}}, "cuts": {"c": "fired"}})
    results = study.run(max_events=5000)
    assert results.samples["b"].events == 5000 and len(baskets) < 400 / 5
    assert results.cuts["c"].alone.rate.value == pytest.approx(550, abs=15)


def test_lists_stay_with_their_events_in_files_and_arrays(tmp_path, reader):
    entries = np.arange(3000)
    events = {"x": entries, "Jet": ak.unflatten(ak.zip({"pt": np.repeat(entries, entries % 3)}), entries % 3)}
    for files in (write(tmp_path / "a.root", 700, **events), ak.Array(events)):
        x = data_study(files).evaluate("x", max_events=100).to_numpy()
        assert len(x) == 100 and x.mean() == pytest.approx(1500, abs=50)
        assert data_study(files).evaluate("Jet.pt", max_events=100).tolist() == [[n] * (n % 3) for n in x]


def test_a_yield_is_scaled_by_the_share_that_was_read(tmp_path):
    files = [write(tmp_path / f"{n}.root", x=np.full(300, n), runs={"genEventCount": [600]}) for n in range(2)]
    sample = {"role": "signal", "files": files, "cross_section": "1 pb"}
    study = Study({"luminosity": "1000 /pb", "samples": {"s": sample}, "cuts": {"second": "x == 1"}})
    assert study.run(max_events=60).cuts["second"].alone.confusion.tp == pytest.approx(250)
