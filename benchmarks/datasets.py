"""Builds the compiled peers, and writes each set of toy events when it is first wanted."""

import os
import re
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import uproot

HERE = Path(__file__).resolve().parent
CODES = {"zstd": 505, "zlib": 101, "lz4": 404, "lzma": 209}


@dataclass(frozen=True)
class Events:
    size: int
    codec: str = "zstd"
    layout: str = "plain"

    def __str__(self):
        layout = {"plain": "", "small": ", small baskets", "wide": ", 2,000 branches", "rntuple": ", RNTuple"}[
            self.layout
        ]
        return f"{self.size:,} {self.codec}{layout}"


class Home:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        root = self.folder / "root"
        self.environment = os.environ | {"PATH": f"{os.environ['PATH']}:{root}/bin"}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if not root.exists():
            subprocess.run(["micromamba", "create", "-qy", "-p", root, "-c", "conda-forge", "root_base"], check=True)

    def program(self, source):
        """The compiled form of a C++ file, whose path is absolute or starts in this folder."""
        target = self.folder / "bin" / Path(source).stem
        root = self.folder / "root"
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            flags = '$(root-config --cflags --libs) -lROOTNTupleUtil -lGenVector -Wl,-rpath,"$3/lib"'
            script = f'$(root-config --cxx) -O3 -march=native "$1" {flags} -o "$2"'
            subprocess.run(
                ["micromamba", "run", "-p", root, "bash", "-c", script, "-", HERE / source, target, root], check=True
            )
        return target

    def events(self, events):
        """A folder with two signal files, which hold a fifth of the events, two background files, and the studies."""
        folder = self.folder / f"{events.size}-{events.codec}-{events.layout}"
        if not (folder / "done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            maker = self.program("make_events.cpp")
            form = [CODES[events.codec], events.layout]
            commands = []
            for number in (1, 2):
                commands.append([maker, folder / f"signal_{number}.root", events.size // 10, 1, number, *form])
                background = folder / f"background_{number}.root"
                commands.append([maker, background, 4 * events.size // 10, 0, 10 + number, *form])
            with ThreadPoolExecutor(2) as threads:
                list(threads.map(self._run, commands))
            (folder / "done").touch()
        for name, text in studies().items():
            (folder / f"{name}.yaml").write_text(text)
        return folder

    def _run(self, command):
        subprocess.run(list(map(str, command)), env=self.environment, check=True)

    def copies(self, events, count):
        """The same events many times over. Each copy gets a UUID of its own, or it would be read only once."""
        source = self.events(events)
        folder = self.folder / f"{count}-copies-of-{events.size}"
        folder.mkdir(exist_ok=True)
        for path in source.glob("*.yaml"):
            shutil.copy(path, folder)
        for path in source.glob("*.root"):
            for copy in (folder / f"{path.stem}_{number}.root" for number in range(count)):
                if not copy.exists():
                    copy_with_new_uuid(path, copy)
        return folder


def copy_with_new_uuid(original, copy):
    shutil.copy(original, copy)
    with uproot.open(original) as file:
        old_uuid = file.file.uuid.bytes
    with copy.open("r+b") as file:
        header = file.read(100)
        file.seek(header.index(old_uuid))
        file.write(uuid.uuid4().bytes)


def studies():
    found = {path.stem: path.read_text() for path in HERE.glob("studies/*.yaml")}
    head, _ = found["menu"].split("menus:\n")
    found["compare"] = (
        found["menu"] + "  tighter:\n    extends: benchmark\n    paths: {Mu18: null, MET75: {prescale: 10}}\n"
    )
    found["bits"] = head + "menus:\n  bits:\n    paths:\n" + "".join(f"      HLT_{i}: HLT_{i}\n" for i in range(600))
    kinds = ["any(mu.pt > {0})", "count(jet.pt > 2 * {0}) >= 2", "HT > 8 * {0} and MET_pt > 40"]
    kinds += [
        "any(el.pt > {0} and abs(el.eta) < 2.1)",
        "any(m.pt > 12 and j.pt > 2 * {0} and delta_r(m, j) > 0.4 for m in mu for j in jet)",
    ]
    many = [kind.format(20 + i) for kind in kinds for i in range(40)]
    found["expressions"] = (
        head + "menus:\n  many:\n    paths:\n" + "".join(f"      P{i}: {cut}\n" for i, cut in enumerate(many))
    )
    more = ["electron: any(Electron.pt > 8)", "b tag: any(Jet.btag > 0.1)", "vertices: PV_npvs < 50"]
    more += ["central: min(abs(jet.eta)) < 2"]
    found["ten_cuts"] = found["cuts"] + "".join(f"  {cut}\n" for cut in more)
    counts = [f"count(jet.pt > {32 + 2 * i} and abs(jet.eta) < 2.4) >= 1" for i in range(5)]
    sums = [f"sum(Jet.pt[Jet.pt > {20 + i}]) > 100" for i in range(15)]
    found["thirty_cuts"] = found["ten_cuts"] + "".join(f"  cut {i}: {cut}\n" for i, cut in enumerate(counts + sums))
    found["misspelt"] = found["cuts"].replace("MET_pt", "MET_tp")
    found["free_menu"] = with_free_thresholds(found["menu"], r"((?:pt|HT) > )(\d+)", budget="100 kHz")
    return found


def with_free_thresholds(study, pattern, budget):
    """A study of one menu, in which the thresholds that match a pattern become parameters to optimise."""
    head, paths = study.split("menus:\n")
    parameters = []

    def freed(match):
        value = int(match[2])
        step = 1 if value <= 60 else 2 if value < 200 else 5
        grid = f"min: {value // 2 // step * step}, max: {4 * value}, step: {step}"
        parameters.append(f"  t{len(parameters)}: {{value: {value}, {grid}}}\n")
        return f"{match[1]}t{len(parameters) - 1}"

    free = re.sub(pattern, freed, paths)
    optimize = f"optimize: {{menu: benchmark, subject_to: [rate <= {budget}]}}\n"
    return f"{head}parameters:\n{''.join(parameters)}menus:\n{free}{optimize}"


def flat_table(folder):
    """Six variables of 100,000 signal and 400,000 background events."""
    import awkward as ak
    import uproot

    import triggerstudy

    variables = {"mu": "Muon.pt[0]", "el": "Electron.pt[0]", "j1": "central[0]", "j4": "central[3]"}
    variables |= {"ht": "sum(central[it > 30])", "met": "MET_pt"}
    study = triggerstudy.Study.load(folder / "menu.yaml").replace(define={"central": "Jet.pt[abs(Jet.eta) < 2.5]"})
    path = folder.parent / "six_variables.root"
    if not path.exists():
        with uproot.recreate(path) as file:
            for name, size in (("signal", 100_000), ("background", 400_000)):
                columns = {
                    key: ak.fill_none(study.evaluate(text, name, max_events=size), 0) for key, text in variables.items()
                }
                file.mktree(name, {key: values.to_numpy().astype("float32") for key, values in columns.items()})
    return path, list(variables)
