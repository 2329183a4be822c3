"""The HTML page and the speedscope export, in headless Chromium."""
import re
from pathlib import Path

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select

import profiles
from displays import ROW_HEIGHT, Tab, chromium
from harness import NPM, lacking, perf_sf
from profiles import ESCAPES_SHOWN, MARKUP, Samples


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def tab(browser):
    browser.get_log("browser")
    yield Tab(browser)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def standard(tmp_path_factory):
    return profiles.recording(tmp_path_factory.mktemp("standard"), lost=7)


@pytest.fixture
def page(tab, standard):
    perf_sf("export", "-i", standard, "-o", "page.html")
    tab.open("page.html")
    return tab


def test_the_page_stands_alone_and_names_stay_text(page):
    assert not re.search(r"https?:|src=|@import|url\(", Path("page.html").read_text())
    assert page.text("summary") == "cpu-clock: 100 ms in 100 samples"
    assert "samples were lost (7 of 110)" in page.text("notes")
    assert page.box(0.8, 2)[0] == MARKUP
    page.press("t")
    assert page.table()[:4] == [
        ["60 ms", "60.00%", "60 ms", "60.00%", "token", "libapp.so"],
        ["16 ms", "16.00%", "16 ms", "16.00%", MARKUP, "libapp.so"],
        ["10 ms", "10.00%", "50 ms", "50.00%", "parse", "libapp.so"],
        ["8 ms", "8.00%", "8 ms", "8.00%", ESCAPES_SHOWN, "libapp.so"]]
    assert ["0", "0.00%", "20 ms", "20.00%", "walk", "libapp.so"] in page.table()
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert page.table()[0][4] == "main"
    assert not page.driver.find_elements("tag name", "b")
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_zoom_search_and_inversion(page):
    assert page.box(0.6, 2)[:2] == ["walk", "20.00% · 20 ms in 20 samples"]
    page.pointer("flames", 0.25, 2.5 * ROW_HEIGHT).click().perform()
    assert page.box(0.6, 2)[0] == "parse" and page.box(0.75, 3)[0] == "token"
    page.press(Keys.ESCAPE, Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.RIGHT)
    assert page.text("status").startswith(f"{MARKUP} — 16.00%")
    page.press(Keys.UP, Keys.ENTER)
    assert page.box(0.1, 1)[0] == "work"

    page.press("r", "/", "WAL", Keys.ENTER)
    assert page.text("matched") == "Matched 20.00% · 20 ms in 20 samples"
    assert page.colour(0.6, 2)[3] == 255 > page.colour(0.25, 2)[3]
    page.press("/", "/^(parse|token)$/", Keys.ENTER)
    assert page.text("matched").startswith("Matched 70.00%")

    page.press("i")
    assert page.box(0.5, 1)[:2] == ["token", "60.00% · 60 ms in 60 samples"]
    assert [page.box(0.5, depth)[0] for depth in (2, 4, 5)] == ["walk", "walk", "main"]


def test_threads_events_and_time(page):
    Select(page.find("thread")).select_by_visible_text("=worker (tid 101) · 30.00%")
    assert page.text("summary") == "cpu-clock: 30 ms in 30 samples"
    page.find("reset").click()
    page.pointer("timeline", 0.01, 20).click_and_hold().move_by_offset(
        int(page.find("timeline").size["width"] * 0.3), 0).release().perform()
    assert page.text("summary") == "cpu-clock: 33 ms in 33 samples · 0 to 32.64 ms"
    assert page.box(0.99, 3)[0] == "token"
    page.press(Keys.ESCAPE, Keys.RIGHT, Keys.RIGHT)
    page.press(Keys.SHIFT, Keys.RIGHT)
    assert page.text("summary") == "cpu-clock: 8 ms in 8 samples · 4.08 ms to 12.24 ms"
    page.press("r")
    Select(page.find("metric")).select_by_visible_text("page-faults")
    assert page.text("summary") == "page-faults: 21 in 3 samples"
    Select(page.find("weight")).select_by_value("samples")
    assert page.text("summary") == "page-faults: 3 samples"


def test_dark_mode_follows_the_system(page):
    light = page.colour(0.25, 2)
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": "dark"}]})
    page.open("page.html")
    dark = page.colour(0.25, 2)
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert max(dark[:3]) < 160 < max(light[:3])
    page.wait(lambda: page.colour(0.25, 2) == light)
    page.press("d")
    assert page.colour(0.25, 2) == dark
    page.press("d")
    assert page.colour(0.25, 2) == light


def test_cut_stacks_stand_out_and_objects_differ_in_colour(tab):
    profiles.record("perf.data", profiles.phases(), "--call-graph", "dwarf,8")
    perf_sf("export", "-o", "page.html")
    tab.open("page.html")
    red, green, blue, _ = tab.colour(0.5, 1)
    assert tab.box(0.5, 1)[0] == "[truncated]" and red > 2 * green and red > 2 * blue
    assert "of the stacks are [truncated]" in tab.text("notes")
    assert re.search(r"phases [\d.]+%.*truncated stacks [\d.]+%", tab.text("legend"))


def test_the_differential_graph(tab):
    before = [Samples(100, ["main", "slow"]), Samples(100, ["main", "same"]),
              Samples(100, ["main", "gone"])]
    after = [Samples(400, ["main", "slow"]), Samples(105, ["main", "same"])]
    perf_sf("diff", profiles.recording("a", before), profiles.recording("b", after), "-o", "d.html")
    tab.open("d.html")
    assert tab.box(0.3, 2)[:2] == ["slow", "100 ms → 400 ms (+300 ms)"]
    assert tab.box(0.8, 2)[:2] == ["same", "100 ms → 105 ms (+5 ms, within noise)"]
    assert tab.box(0.98, 2)[:2] == ["gone", "100 ms → 0 (-100 ms)"]
    more, same, less = (red - blue for red, _, blue, _ in (tab.colour(x, 2) for x in (.3, .8, .98)))
    assert more > 50 and abs(same) < 15 and less < -50
    tab.press("t")
    assert tab.table()[0] == ["+300 ms", "100 ms", "400 ms", "+300 ms", "slow", "libapp.so"]


def test_speedscope_shows_a_timeline_for_each_thread(tab, standard):
    application = NPM / "speedscope/dist/release/index.html"
    if not application.exists():
        lacking("speedscope is not installed")
    perf_sf("export", "-i", standard, "-o", "app.speedscope.json")
    tab.driver.get(application.as_uri())
    chooser = tab.wait(lambda: tab.driver.find_elements("id", "file"))[0]
    chooser.send_keys(str(Path("app.speedscope.json").absolute()))

    def wait_for(pattern):
        tab.wait(lambda: re.search(pattern, tab.driver.find_element("tag name", "body").text))

    wait_for(r"app \(tid 100\) \(1/2\)")
    tab.press("3")
    wait_for(r"60.00ms \(86%\)\s+60.00ms \(86%\)\s+token")
    tab.press("n")
    wait_for(r"=worker \(tid 101\) \(2/2\)")
    wait_for(r"16.00ms \(53%\)\s+" + re.escape(MARKUP))
    tab.driver.get_log("browser")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_page_works_inside_a_notebooks_frame(tab, browser, standard):
    import perfsf

    Path("cell.html").write_text("<!doctype html><meta charset=utf-8>" +
                                 perfsf.load(standard)._repr_html_())
    browser.get(Path("cell.html").absolute().as_uri())
    browser.switch_to.frame(0)
    assert tab.wait(lambda: tab.text("summary")) == "cpu-clock: 100 ms in 100 samples"
    # The browser sends the pointer to a frame only once it has been painted.
    assert tab.wait(lambda: tab.box(0.8, 2)[0]) == MARKUP
    browser.switch_to.default_content()
