"""The page in a real browser, as a reader uses it."""

import io
import shutil

import awkward as ak
import numpy as np
import pytest

from triggerstudy import Study
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.page.writing import SavedSection, SavedTable, write_page
from triggerstudy.display.section import Layout, Section
from triggerstudy.display.table import Table

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]

ODD_NAME = "</script><img src=x onerror=alert(1)>\"'../{{ 1 }}"
ODD_COLUMN = "<b>&amp;"
THRESHOLDS = np.random.default_rng(1).permutation(300).tolist()


@pytest.fixture(scope="module")
def results():
    random = np.random.default_rng(0)

    def events(mean):
        return ak.Array({"met": random.exponential(mean, 4000), ODD_COLUMN: random.random(4000)})

    samples = {
        "signal": {"role": "signal", "events": events(80), "rate": "50 Hz"},
        "background": {"role": "background", "events": events(30), "rate": "40 kHz"},
    }
    paths = {f"MET{threshold}": f"met > {threshold}" for threshold in THRESHOLDS}
    paths[ODD_NAME] = f"`{ODD_COLUMN}` > 0.5"
    return Study({"title": ODD_NAME, "samples": samples, "menus": {ODD_NAME: {"paths": paths}}}).run()


@pytest.fixture(scope="module")
def report(results, tmp_path_factory):
    return results.save(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a copy of a page, with no other file beside it. Nothing may go wrong, or be fetched, while it is used."""
    contexts = []
    troubles = []

    def note_request(request):
        if not request.url.startswith(("data:", "blob:")) and not request.url.endswith("/alone.html"):
            troubles.append(request.url)

    def open_page(path, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", note_request)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.goto(shutil.copy(path, tmp_path / "alone.html").as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert troubles == []


@pytest.fixture
def page(opened, report):
    return opened(report)


def names_in(listing):
    return listing.locator("tr:not([hidden]) td:first-child .words").all_text_contents()


def printed_text(page, **options):
    pypdf = pytest.importorskip("pypdf")
    margins = dict.fromkeys(("left", "right", "top", "bottom"), "15mm")
    sheets = pypdf.PdfReader(io.BytesIO(page.pdf(margin=margins, **options))).pages
    return "\n".join(sheet.extract_text() for sheet in sheets)


def test_rates_sort_by_value_whatever_their_unit(page, results):
    listing = page.locator(".listing").first
    as_written = names_in(listing)
    assert all(unit in listing.inner_text() for unit in (" kHz", " Hz", "< "))
    paths = results.menus[ODD_NAME].paths
    heading = listing.get_by_role("button", name="Rate").first
    for is_falling in (False, True):
        heading.press("Enter")
        rates = [paths[name].rate.value for name in names_in(listing) if name in paths]
        assert len(rates) == 301 and np.allclose(rates, sorted(rates, reverse=is_falling), rtol=1e-12, atol=0)
    heading.click()
    assert names_in(listing) == as_written


def test_names_sort_by_their_numbers_and_empty_cells_come_last(page):
    listing = page.locator(".listing").first
    listing.locator("th").first.click()
    assert [name for name in names_in(listing) if name.startswith("MET")] == [f"MET{number}" for number in range(300)]
    for _ in ("rising", "falling"):
        listing.locator("th", has_text="Pure rate").click()
        assert names_in(listing)[-1] == "(whole menu)"


def test_the_filter_finds_names_and_expressions(page):
    listing = page.locator(".listing").first
    listing.get_by_role("searchbox").fill("met29")
    assert sorted(names_in(listing)) == ["MET29", *(f"MET{number}" for number in range(290, 300))]
    assert "11 of 302 rows" in listing.inner_text()
    listing.get_by_role("searchbox").fill(f"0.5 {ODD_COLUMN}")
    assert names_in(listing) == [ODD_NAME]
    listing.get_by_role("searchbox").fill("")
    assert len(names_in(listing)) == 302


def test_in_a_narrow_window_the_first_column_and_the_heading_stay_in_view(opened, report):
    page = opened(report, viewport={"width": 380, "height": 700})
    page.locator(".slider .panel").first.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    scroller = page.locator(".scroller").first
    scroller.evaluate("box => box.scrollTo(1e5, 1e5)")
    assert scroller.evaluate("box => box.scrollLeft > 100 && box.scrollTop > 1000")
    box = scroller.bounding_box()
    first_cell = scroller.locator("tbody tr").last.locator("td").first.bounding_box()
    assert first_cell["x"] == pytest.approx(box["x"], abs=1) and first_cell["width"] < box["width"] / 2
    assert scroller.locator("th").last.bounding_box()["y"] == pytest.approx(box["y"], abs=1)


def test_the_threshold_moves_with_keys_and_mouse_and_shows_the_results_own_numbers(page, results):
    curve = results.menus[ODD_NAME].paths["MET50"].curve
    slider = page.locator(".slider")
    slider.get_by_role("combobox").select_option(label="MET50")
    slider.get_by_text("met > 50", exact=True).wait_for()

    def shown():
        return slider.locator(".reading").all_text_contents()[:3]

    def written(efficiency, purity, rate):
        return [Quantity(efficiency, "%").text(), Quantity(purity, "%").text(), Quantity(rate, "Hz").text()]

    def at(point):
        return written(curve.efficiency[point], curve.purity[point], curve.rate[point])

    chosen = curve.chosen.row
    assert shown() == written(chosen.efficiency, chosen.purity, chosen.rate)
    slider.get_by_role("slider").press("ArrowRight")
    assert shown() == at(np.flatnonzero(curve.thresholds > 50)[-1])

    # Drags to where the chart's own axis says 200.
    chart = slider.locator(".panel").first
    chart.locator("svg").first.hover()
    page.mouse.down()
    tick = chart.locator(".ticks text", has_text="200").first.bounding_box()
    page.mouse.move(tick["x"] + tick["width"] / 2, tick["y"] - 40)
    page.mouse.up()
    threshold = float(slider.locator(".position code").text_content().removeprefix("met > "))
    point = np.abs(curve.thresholds - threshold).argmin()
    assert abs(threshold - 200) < 10 and shown() == at(point)
    page.keyboard.press("ArrowLeft")
    assert shown() == at(point + 1)  # the thresholds fall
    slider.get_by_role("button", name="As in the study").click()
    assert shown() == written(chosen.efficiency, chosen.purity, chosen.rate)


def test_every_table_and_plot_is_handed_over_as_the_file_in_the_folder(page, report):
    page.get_by_text("More tables").click()
    written = {path.name: path for path in report.parent.glob("*/*") if path.suffix != ".png"}
    handed_over = set()
    for button in page.locator("button[data-file]").all():
        with page.expect_download() as download:
            button.click()
        name = download.value.suggested_filename
        assert download.value.path().read_bytes() == written[name].read_bytes()
        handed_over.add(name)
        page.wait_for_timeout(150)  # Chromium drops downloads beyond ten in a second
    assert [name.rpartition("_")[2] for name in written.keys() - handed_over] == ["overlaps.csv"]
    assert sum(name.endswith(".pdf") for name in handed_over) == page.locator("img").count() > 2


def test_users_text_is_shown_as_it_was_written(page):
    assert page.title() == page.locator("h1").text_content() == ODD_NAME
    assert page.locator(".expression code").last.text_content() == f"`{ODD_COLUMN}` > 0.5"
    page.get_by_role("combobox").select_option(label=ODD_NAME)
    page.locator(".position code", has_text=ODD_COLUMN).wait_for()
    assert page.locator("b, img[src=x]").count() == 0


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_every_column_of_a_wide_table_is_printed(opened, tmp_path, paper):
    columns = {"Path": [f"L1_A_long_name_of_a_path_{row}" for row in range(60)]}
    for column in range(22):
        columns[f"Column{column}"] = [1_000_000 + 1000 * column + row for row in range(60)]
    table = Table("wide", "Wide", columns)
    for suffix in (".csv", ".tex"):
        (tmp_path / f"wide{suffix}").touch()
    section = SavedSection(Section("Wide", [table]), [SavedTable(table, tmp_path / "wide")], [])
    write_page(tmp_path / "wide.html", Layout("Wide", [], []), [section])

    page = opened(tmp_path / "wide.html")
    text = printed_text(page, format=paper)
    numbers = [f"{number:,}" for heading in columns if heading != "Path" for number in columns[heading]]
    assert all(text.count(number) == 1 for number in numbers) and "Column21" in text
    assert text.count("path_59") == text.count("further columns") + 1 > 1
    assert page.locator("table").count() == 1  # the blocks are gone again


def test_the_print_says_what_it_leaves_out(page):
    page.locator(".listing").first.get_by_role("searchbox").fill("met299")
    text = " ".join(printed_text(page, format="A4").split())
    assert "1 of 302 rows" in text and "met > 299" in text and "met > 298" not in text
    assert "folded, and so not printed" in text


def test_the_page_follows_the_theme(opened, report):
    for theme, ink in {"light": "rgb(0, 0, 0)", "dark": "rgb(255, 255, 255)"}.items():
        cell = opened(report, color_scheme=theme).locator("td").first
        colours = cell.evaluate("cell => [getComputedStyle(cell).color, getComputedStyle(cell).backgroundColor]")
        assert colours[0] == ink and colours[1] != ink and colours[1].startswith("rgb(")  # which is opaque
