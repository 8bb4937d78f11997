"""Times every feature beside its peers, and prints the tables of docs/performance.md.

usage: python benchmarks/run.py FOLDER [SECTION...]

FOLDER gets ROOT (through micromamba), the compiled peers and about 20 GB of events. The sections are peers, wide,
objects, edits, systematics, cache, features, optimizer and scale. Whole processes are timed, in turn, on a warm page
cache; `edits` times calls within one process.
"""

import importlib.util
import json
import math
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import wide_menu
from datasets import HERE, Events, Home, flat_table, with_free_thresholds

CORES = len(os.sched_getaffinity(0))
THOUSAND = Events(10**3)
MILLION = Events(10**6)
TEN_MILLION = Events(10**7)
WIDE_SEEDS = (1, 2, 3)
EDGE_TOLERANCE = 1e-6  # relative; rounding can move a histogram's entry over an edge
IN_PYTHON = "import sys, triggerstudy; triggerstudy.Study.load(sys.argv[1]).run().save(sys.argv[2], plots=False)"


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def once(command, status=0, open_files=None, watch_memory=False):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))

    with tempfile.TemporaryFile("w+") as out:
        peak = 0
        start = time.perf_counter()
        options = {"stdout": out, "stderr": subprocess.DEVNULL, "preexec_fn": limit if open_files else None}
        process = subprocess.Popen(list(map(str, command)), env=home.environment, **options)
        while watch_memory and process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.01)
        if process.wait() != status:
            sys.exit(f"{' '.join(map(str, command))} failed")
        out.seek(0)
        return Timing(time.perf_counter() - start, peak, out.read())


def megabytes(pid):
    """Of a process and its workers, with shared pages counted once."""
    try:
        own = int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[1]) / 1024
        return own + sum(map(megabytes, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    except (OSError, TypeError):  # it has ended
        return 0


def in_turn(commands, rounds=3, **options):
    """The median of each command, after a round that warms the caches and watches memory."""
    peaks = {name: once(command, watch_memory=True, **options).megabytes for name, command in commands.items()}
    runs = [{name: once(command, **options) for name, command in commands.items()} for _ in range(rounds)]
    return {name: sorted(run[name] for run in runs)[rounds // 2]._replace(megabytes=peaks[name]) for name in commands}


def ours(verb, study, *options):
    return ["triggerstudy", verb, study, "-o", OUT, "--no-plots", *options]


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def peers_of(feature, folder):
    work = [CORES, *sorted(folder.glob("*.root"))]
    name = "menu" if feature == "compare" else feature
    root = [home.program("peers/menu_root.cpp")] if name == "menu" else [home.program("peers/studies_root.cpp"), name]
    found = {"ROOT": [*root, *work], "awkward": [sys.executable, HERE / f"peers/{name}_awkward.py", *work]}
    if feature == "menu" and importlib.util.find_spec("coffea") and "rntuple" not in folder.name:
        found["coffea"] = [sys.executable, HERE / "peers/menu_coffea.py", *work]
    return found


def counts(feature):
    """What the peers print, from our results."""
    results = json.loads((OUT / "results.json").read_text())
    if feature == "turn_on":
        return results["turn_ons"]["Mu20"]["samples"]["data"]["passed"]
    if feature == "objects":
        histograms = results["histograms"].values()
        return [sum(sum(sample["entries"]) for sample in each["samples"].values()) for each in histograms]
    menu = results["menus"].get("benchmark")
    rows = [*menu["paths"].values(), menu["total"]] if menu else [cut["cumulative"] for cut in results["cuts"].values()]
    return [sum(sample["passed"] for sample in each["samples"].values()) for each in rows]


def check_counts(feature, peer, timing, tolerance=0):
    theirs = [int(number) for number in timing.printed.split()]
    own = counts(feature)
    if len(own) != len(theirs) or any(abs(a - b) > tolerance * b for a, b in zip(own, theirs)):
        sys.exit(f"{feature}: {peer} counts {theirs}, and we count {own}")


def race(feature, events, *options):
    folder = home.events(events)
    study = folder / f"{feature}.yaml"
    peers = peers_of(feature, folder)
    commands = {"command": ours("compare" if feature == "compare" else "run", study, *options)}
    if not options:
        commands["python"] = [sys.executable, "-c", IN_PYTHON, study, OUT]
    times = in_turn(peers | commands)
    for peer in peers:
        check_counts(feature, peer, times[peer])
    return times, min(times[peer].seconds for peer in peers) / times["command"].seconds


def peers():
    heading("Study", "Events", "Command", "Python", "MB", "ROOT", "awkward", "coffea", "Floor", "Speed-up")
    cases = [
        (feature, events)
        for feature in ("cuts", "menu", "compare", "turn_on")
        for events in (THOUSAND, MILLION, TEN_MILLION)
    ]
    layouts = [Events(10**7, "zlib"), Events(10**7, "lz4"), Events(10**6, "lzma"), Events(10**7, layout="rntuple")]
    layouts += [Events(10**7, layout="small"), Events(10**6, layout="wide")]
    for feature, events in cases + [("menu", events) for events in layouts]:
        times, ratio = race(feature, events)
        floor = ""
        if feature == "menu" and events.layout != "rntuple":
            floor = float(
                once([sys.executable, HERE / "peers/floor.py", CORES, *home.events(events).glob("*.root")]).printed
            )
        seconds = [
            times[name].seconds if name in times else "" for name in ("command", "python", "ROOT", "awkward", "coffea")
        ]
        row(
            feature.replace("_", "-"),
            events,
            *seconds[:2],
            round(times["command"].megabytes),
            *seconds[2:],
            floor,
            f"{ratio:.1f}",
        )


def beside_root(name, feature, study, peer, tolerance=0):
    """One row, for a study whose only peer is compiled C++."""
    times = in_turn({"ROOT": peer, "command": ours("run", study)})
    check_counts(feature, "ROOT", times["ROOT"], tolerance)
    own = times["command"]
    row(name, own.seconds, round(own.megabytes), times["ROOT"].seconds, f"{times['ROOT'].seconds / own.seconds:.1f}")


def wide():
    folder = home.events(TEN_MILLION)
    heading("300 paths on 5 million events", "Command", "MB", "ROOT", "Speed-up")
    for seed in WIDE_SEEDS:
        paths = wide_menu.drawn_paths(seed)
        study = folder / f"wide_{seed}.yaml"
        study.write_text(wide_menu.as_study(paths))
        source = home.folder / f"wide_root_{seed}.cpp"
        source.write_text(wide_menu.as_cpp(paths))
        beside_root(f"Seed {seed}", "wide", study, [home.program(source), CORES, *sorted(folder.glob("*_1.root"))])


def objects():
    folder = home.events(TEN_MILLION)
    peer = [home.program("peers/objects_root.cpp"), CORES, *sorted(folder.glob("*.root"))]
    heading("On 10 million events", "Command", "MB", "ROOT", "Speed-up")
    beside_root("Nine histograms of objects", "objects", folder / "objects.yaml", peer, EDGE_TOLERANCE)


def seconds_for_an_edit(study, edit_for):
    """The median over some thresholds. The first run loads the events, and does not count."""
    seconds = []
    for threshold in range(15, 23):
        start = time.perf_counter()
        study.replace(**edit_for(threshold)).run(progress=False)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def edits():
    from triggerstudy import Study

    def of_cut(threshold):
        return {"cuts": {"muon": f"any(mu.pt > {threshold})"}}

    def of_path(threshold):
        return {"menus": {"benchmark": {"paths": {"Mu18": f"any(mu.pt > {threshold})"}}}}

    def of_wide_path(threshold):
        path = f"any(a.pt >= {threshold} and b.pt >= 76 and delta_r(a, b) < 0.4 for a in Muon for b in Jet)"
        return {"menus": {"benchmark": {"paths": {"P2": path}}}}

    folder = home.events(MILLION)
    on_all_files = wide_menu.as_study(wide_menu.drawn_paths(seed=1)).replace("_1.root", "_*.root")
    (folder / "wide.yaml").write_text(on_all_files)
    heading("A changed threshold on a million loaded events", "Seconds")
    row("Six cuts", seconds_for_an_edit(Study.load(folder / "cuts.yaml"), of_cut))
    row("The menu of 24 paths", seconds_for_an_edit(Study.load(folder / "menu.yaml"), of_path))
    row("The menu of 300 paths", seconds_for_an_edit(Study.load(folder / "wide.yaml"), of_wide_path))


def systematics():
    folder = home.events(TEN_MILLION)
    work = [CORES, *sorted(folder.glob("*.root"))]
    peers = {"RDataFrame's Vary": [home.program("peers/systematics_root.cpp"), *work]}
    if importlib.util.find_spec("coffea"):
        peers["coffea"] = [sys.executable, HERE / "peers/systematics_coffea.py", *work]
    study = folder / "systematics.yaml"
    times = in_turn(peers | {"Command": ours("run", study), "Python": [sys.executable, "-c", IN_PYTHON, study, OUT]})

    results = json.loads((OUT / "results.json").read_text())
    slices = [results, *(each[way] for each in results["variations"].values() for way in ("up", "down"))]
    selections = [each["cuts"]["missing energy"]["cumulative"] for each in slices]
    yields = [each["signal_yield"]["value"] + each["background_yield"]["value"] for each in selections]
    for peer in peers:
        theirs = [float(number) for number in times[peer].printed.split()]
        if len(theirs) != len(yields) or not all(math.isclose(*pair, rel_tol=1e-6) for pair in zip(yields, theirs)):
            sys.exit(f"{peer} has the yields {theirs}, and we have {yields}")
    heading("Six cuts, 24 shifts and five categories", "Seconds", "MB")
    for name, timing in times.items():
        row(name, timing.seconds, round(timing.megabytes))


def cache():
    heading("Menu with a filled `--cache`", "Command", "Fastest peer", "Speed-up")
    for events in (TEN_MILLION, Events(10**6, "lzma")):
        times, ratio = race("menu", events, "--cache", OUT / "cache")
        row(events, times["command"].seconds, ratio * times["command"].seconds, f"{ratio:.1f}")


def features():
    narrow = home.events(MILLION)
    many_branches = home.events(Events(10**6, layout="wide"))
    file = many_branches / "signal_1.root"
    ten = narrow / "ten_cuts.yaml"
    commands = {
        "`--help`": ["triggerstudy", "--help"],
        "`demo`, with its report": ["triggerstudy", "demo", "-o", OUT / "demo"],
        "`inspect`, 2,000 branches": ["triggerstudy", "inspect", file],
        "uproot's `tree.show()` on that file": [
            sys.executable,
            "-c",
            "import sys, uproot; uproot.open(sys.argv[1])['Events'].show()",
            file,
        ],
        "A menu of 600 stored bits": ours("run", many_branches / "bits.yaml"),
        "A menu of 200 expressions": ours("run", narrow / "expressions.yaml"),
        "Ten cuts, `--no-plots`": ours("run", ten),
        "Ten cuts, with plots and report": ours("run", ten)[:-1],
        "Thirty cuts, with plots and report": ours("run", narrow / "thirty_cuts.yaml")[:-1],
    }
    heading("On a million events", "Seconds", "MB")
    for name, timing in in_turn(commands).items():
        row(name, timing.seconds, round(timing.megabytes))


def wide_menu_to_optimise(folder):
    """With the first threshold of its 30 dearest paths free, and a budget of nine tenths of its rate."""
    paths = wide_menu.drawn_paths(seed=1)
    text = wide_menu.as_study(paths)
    study = folder / "free_wide.yaml"
    study.write_text(text)
    once(ours("run", study))
    menu = json.loads((OUT / "results.json").read_text())["menus"]["benchmark"]
    rates = {name: row["rate"]["value"] for (name, row), path in zip(menu["paths"].items(), paths) if path.legs}
    dearest = "|".join(sorted(rates, key=rates.get, reverse=True)[:30])
    budget = f"{0.9 * menu['total']['rate']['value']:.0f} Hz"
    study.write_text(with_free_thresholds(text, rf"((?:{dearest}): any\(a\.pt >= )(\d+)", budget))
    return study


def optimizer():
    def optimized(study, rounds=3):
        timing = in_turn({"": ours("optimize", study)}, rounds)[""]
        return timing, json.loads((OUT / "optimization.json").read_text())["test"]

    folder = home.events(TEN_MILLION)
    path, variables = flat_table(folder)
    samples = {role: {"role": role, "files": f"{path}:{role}"} for role in ("signal", "background")}
    heading("Optimisation", "Seconds", "MB", "Held-out efficiency", "Held-out background")
    for budget, front in ((7.75e-4, 12), (8.835e-3, 12), (8.835e-3, 100)):
        optimize = {"variables": variables, "subject_to": f"background_efficiency.value <= {budget}", "front": front}
        (OUT / "flat.yaml").write_text(json.dumps({"samples": samples, "optimize": optimize}))
        timing, test = optimized(OUT / "flat.yaml")
        figures = f"{test['efficiency']['value']:.3f}", f"{test['background_efficiency']['value']:.2e}"
        row(f"Six variables at {budget:.3e}, and a front of {front}", timing.seconds, round(timing.megabytes), *figures)
    timing, test = optimized(wide_menu_to_optimise(folder), rounds=1)
    figures = f"{test['efficiency']['value']:.4f}", f"{test['rate']['value'] / 1e6:.1f} MHz"
    row("30 thresholds of the menu of 300 paths", timing.seconds, round(timing.megabytes), *figures)
    timing, test = optimized(folder / "free_menu.yaml", rounds=1)
    figures = f"{test['efficiency']['value']:.4f}", f"{test['rate']['value'] / 1e3:.1f} kHz"
    row("The menu's 30 thresholds, and a front of 12", timing.seconds, round(timing.megabytes), *figures)
    efficiency, rate, tried = once(
        [sys.executable, HERE / "peers/menu_evolution.py", folder / "free_menu.yaml", 10 * timing.seconds]
    ).printed.split()
    row(
        f"The same by differential evolution, {int(tried):,} trials",
        10 * timing.seconds,
        "",
        f"{float(efficiency):.4f}",
        f"{float(rate) / 1e3:.1f} kHz",
    )


def scale():
    many = home.copies(THOUSAND, 500)
    sizes = {"10 million events": home.events(TEN_MILLION), "100 million events": home.copies(TEN_MILLION, 10)}
    times = in_turn({name: ours("run", folder / "cuts.yaml") for name, folder in sizes.items()})
    times |= in_turn(
        {"2,000 small files, with 256 open files allowed": ours("run", many / "cuts.yaml")}, open_files=256
    )
    times |= in_turn({"A misspelt branch among them": ours("run", many / "misspelt.yaml")}, status=2)
    heading("Six cuts", "Seconds", "MB")
    for name, timing in times.items():
        row(name, timing.seconds, round(timing.megabytes))


if __name__ == "__main__":
    home = Home(sys.argv[1] if len(sys.argv) > 1 else sys.exit(__doc__))
    OUT = home.folder / "out"
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    in_order = (peers, wide, objects, edits, systematics, cache, features, optimizer, scale)
    sections = {section.__name__: section for section in in_order}
    if not set(sys.argv[2:]) <= set(sections):
        sys.exit(__doc__)
    for name in sys.argv[2:] or sections:
        sections[name]()
