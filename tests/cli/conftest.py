import numpy as np
import pytest
from helpers import random_events, write

STUDY = """
samples:
  s: {role: signal, files: s*.root}
  b: {role: background, files: b.root, rate: 1 kHz}
parameters: {t: {value: 1, min: 0, max: 3, step: 0.5}}
cuts: {c: x > t}
menus:
  v1: {paths: {A: x > t}}
  v2: {paths: {A: x > t, B: HLT_Mu}}
optimize: {menu: v1, maximize: efficiency, subject_to: [rate < 300 Hz]}
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The working folder, with s1.root, s2.root and b.root of 800 events each, and menus.yaml."""
    monkeypatch.chdir(tmp_path)
    for name, seed, hardness in (("s1", 1, 2), ("s2", 2, 2), ("b", 3, 1)):
        write(f"{name}.root", **random_events(seed, 800, hardness), HLT_Mu=np.arange(800) % 2 == 0)
    (tmp_path / "menus.yaml").write_text(STUDY)
    return tmp_path
