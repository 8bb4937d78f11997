"""Tables of an imported menu: where its emulation differs from the hardware, and what is not emulated."""

from collections.abc import Collection, Mapping

from triggerstudy.base.errors import listed
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.menus.level1.result import Agreement


def import_tables(
    menu: str, agreement: Agreement | None, not_emulated: Mapping[str, str], measured: Collection[str]
) -> list[Table]:
    """None for a menu that imports nothing. `measured` are the names of its paths."""
    tables = [] if agreement is None else _agreement_tables(agreement, f"menu_{menu}_", f" of {menu}")
    rows = []
    for name, reason in not_emulated.items():
        rows.append({"Seed": name, "Counted": "as stored" if name in measured else "left out", "Reason": reason})
    return tables + filled(Table.of(f"menu_{menu}_not_emulated", f"Seeds of {menu} that are not emulated", rows))


def left_out_note(not_emulated: Mapping[str, str], measured: Collection[str]) -> str:
    """The sentence that goes with a menu's total if it lacks some seeds, and otherwise nothing."""
    left_out = [name for name in not_emulated if name not in measured]
    if not left_out:
        return ""
    seeds = listed(left_out, most=1)
    return f"Seeds that are neither emulated nor stored are left out of the menu's figures: {seeds}."


@tables_of.register
def agreement_tables(agreement: Agreement) -> list[Table]:
    """The numbers of seeds that agree, and a line for each that does not."""
    return _agreement_tables(agreement, prefix="", of_menu="")


def _agreement_tables(agreement: Agreement, prefix: str, of_menu: str) -> list[Table]:
    summary = {
        "Seeds compared": agreement.compared,
        "Exact in every event": agreement.exact,
        "Events": agreement.events,
    }
    rows: list[Cells] = []
    for name, seed in agreement.paths.items():
        if seed.only_emulated or seed.only_stored:
            rows.append(
                {
                    "Seed": name,
                    "Only emulated": seed.only_emulated,
                    "Only stored": seed.only_stored,
                    "First event": seed.first_events[0],
                }
            )
    return filled(
        Table.of(f"{prefix}agreement", f"Emulation{of_menu} against the stored decisions", [summary]),
        Table.of(f"{prefix}differences", f"Seeds{of_menu} that differ from the stored decisions, in events", rows),
    )
