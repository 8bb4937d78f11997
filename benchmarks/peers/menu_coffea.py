"""menu.yaml through coffea's NanoEvents. usage: menu_coffea.py PROCESSES FILE..."""

from chunks import STEP, spread
from coffea.nanoevents import BaseSchema, NanoEventsFactory
from menu_awkward import tally


def work(job):
    path, start = job
    options = {"entry_start": start, "entry_stop": start + STEP, "schemaclass": BaseSchema, "mode": "virtual"}
    return tally(NanoEventsFactory.from_root({path: "Events"}, **options).events())


if __name__ == "__main__":
    print(*sum(spread(work)[1])[:, 0].astype(int))
