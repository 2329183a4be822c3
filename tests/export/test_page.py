"""Working in the HTML page, with real clicks and keys, in Chromium and in Firefox."""
import colorsys
import json
import os
import random
import re
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select

import displays
import profiles
from displays import ROW_HEIGHT, Tab
from harness import WORKLOADS, need_root, perf_sf, refusal
from heaps import heap_program
from profiles import MARKUP, Samples
from scripts import ALTERNATE, interpreter
from stacks import Stacks, record_stacks
from waits import accounts, costs_by, waits_program

TRACK_HEIGHT = 26
# What is only arithmetic is the same in both browsers.
in_one_browser = pytest.mark.parametrize("browser_name", ["chromium"])


@pytest.fixture(params=["chromium", "firefox"])
def browser_name(request):
    return request.param


@pytest.fixture(scope="module")
def browsers(tmp_path_factory):
    started = {}

    def get(name):
        if name not in started:
            downloads = tmp_path_factory.mktemp("downloads")
            started[name] = getattr(displays, name)(downloads)
            started[name].downloads = downloads
        return started[name]

    yield get
    for driver in started.values():
        driver.quit()


class Page(Tab):
    def export(self, *options):
        perf_sf("export", *options, "-o", "page.html")
        self.open("page.html")

    def open(self, path, fragment=""):
        super().open(path, fragment)
        self.script("window.errors = []; onerror = (text) => { errors.push(text); }")

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".map((each) => each.textContent)", selector)

    def click(self, label):
        self.driver.find_element("xpath", f'//button[text()="{label}"]').click()

    def choose(self, menu, value):
        Select(self.find(menu)).select_by_value(value)

    def drag(self, start, end):
        self.pointer("timeline", start, 20).click_and_hold().move_by_offset(
            int(self.find("timeline").size["width"] * (end - start)), 0).release().perform()

    def selected(self):
        return self.text("status").split(" — ")[0]

    def stacks(self):
        """The samples that end in each box of the graph, however narrow it is."""
        boxes = self.script("""
            const under = (box) => box.children(0).boxes;
            const all = (box) => [box, ...under(box).flatMap(all)];
            const own = (box) => under(box).reduce((n, it) => n - it.cost()[1], box.cost()[1]);
            return all(page.graph.root).filter(own).map((box) =>
                [box.path().map((id) => page.model.functions.name[id]).join(";"), own(box)]);""")
        # Two functions can have one name.
        return sum((Counter({stack: count}) for stack, count in boxes), Counter())


@pytest.fixture
def tab(browsers, browser_name):
    tab = Page(browsers(browser_name))
    yield tab
    assert not tab.script("return window.errors")
    tab.driver.switch_to.default_content()


@pytest.fixture(scope="module")
def standard(tmp_path_factory):
    return profiles.recording(tmp_path_factory.mktemp("standard"))


@pytest.fixture(scope="module")
def waiting(tmp_path_factory):
    need_root()
    path = tmp_path_factory.mktemp("waits") / "perf.data"
    said = perf_sf("record", "--off-cpu", "-o", path, waits_program(), "mix", 150).stdout
    return path, accounts(said)


def test_choices_survive_each_other_and_are_in_the_url(tab, standard):
    tab.export("-i", standard)
    tab.pointer("flames", 0.25, 2.5 * ROW_HEIGHT).click().perform()
    tab.press("/", "token", Keys.ENTER)
    assert tab.text("matched") == "Matched 80.00% of what is shown, 60.00% of the total"
    # The zoomed stack has no sample in the first of these ranges.
    tab.drag(0.8, 0.9)
    tab.drag(0.3, 0.65)
    assert tab.box(0.95, 2)[0] == "parse"
    tab.choose("thread", "100/100")
    tab.choose("metric", "page-faults")
    assert tab.find("thread").get_property("value") == "100/100"
    tab.driver.back()
    tab.wait(lambda: tab.text("summary").startswith("cpu-clock"))
    shown = tab.text("summary"), tab.text("matched")
    tab.driver.forward()
    tab.wait(lambda: tab.text("summary").startswith("page-faults: 0"))
    link = tab.driver.current_url.partition("#")[2]

    tab.open(shutil.copy("page.html", "sent.html"), f"#{link}")
    assert tab.text("summary").startswith("page-faults: 0")
    tab.choose("metric", "cpu-clock")
    assert (tab.text("summary"), tab.text("matched")) == shown
    assert tab.find("thread").get_property("value") == "100/100"
    # Keys work after a menu and after a button.
    tab.press(Keys.DOWN)
    assert tab.selected() == "token"
    tab.click("Inverted")
    tab.press(Keys.DOWN, Keys.ENTER)
    assert tab.selected() == "token" and tab.box(0.98, 1)[0] == "token"
    assert "inverted=true" in tab.driver.current_url
    tab.click("Reset")
    assert tab.text("summary") == "cpu-clock: 100 ms in 100 samples"
    assert [tab.box(0.9, 1)[0], tab.driver.current_url.partition("#")[2]] == ["work", ""]


@in_one_browser
def test_a_damaged_link_opens_what_is_sound_in_it(tab, standard):
    perf_sf("export", "-i", standard, "-o", "page.html")
    tab.open("page.html", "#event=x&thread=7&range=9.2&zoom=99.x&hide=-1&hideObjects=9&wait=0"
                          "&selected=1e9&panel=true&frames=script&sort=%&search=walk")
    assert tab.text("summary") == "cpu-clock: 100 ms in 100 samples"
    assert tab.text("count") == "3 matches"


@in_one_browser
def test_shares_are_rounded_as_the_report_rounds_them(tab):
    """Each of these shares lies halfway between two hundredths."""
    counts = 1, 3, 5, 7, 345, 439
    path = profiles.recording(".", [Samples(count, [f"f{count}"]) for count in counts])
    tab.export("-i", path)
    tab.press("t")
    report = perf_sf("report", "-i", path, "--no-children", "-g", "none", "-s", "sym").stdout
    assert {row[4]: row[1] for row in tab.table()} == {
        name: share for share, name in re.findall(r"(\S+%) +\[.\] (f\d+)", report)}


def test_each_match_comes_into_view(tab):
    tab.export("-i", profiles.recording(".", [
        Samples(3000, ["main", "big"]), Samples(2, ["main", "a", "tiny"]),
        Samples(1, ["main", "b", *(f"deep{n}" for n in range(50)), "tiny"])]))
    tab.press("/", "/(ti/")
    assert tab.text("matched").startswith("Not a regular expression: ")
    tab.press(Keys.BACKSPACE * 5, "tiny")
    assert tab.text("count") == "2 matches"
    tab.press(Keys.ENTER)
    assert tab.text("count") == "1 of 2 matches" and tab.box(0.5, 3)[0] == "tiny"
    tab.press("n")
    assert tab.text("count") == "2 of 2 matches"
    assert "1 sample" in tab.text("status") and tab.find("graph").get_property("scrollTop") > 0
    tab.find("next").click()
    tab.press("N", "N")
    assert tab.text("count") == "1 of 2 matches"
    tab.press("i", "n")
    assert tab.text("count") == "1 of 1 match" and tab.box(0.5, 1)[0] == "tiny"


def test_the_panel_hiding_and_folding_with_keys_alone(tab, standard):
    tab.export("-i", standard)
    tab.press(Keys.DOWN * 2, Keys.RIGHT, "p")
    assert tab.text("name") == "walk" and "libapp.so" in tab.text("details")
    assert tab.table("#callers tr") == [["20.00%", "20 ms", "main"], ["20.00%", "20 ms", "walk"]]
    tab.press("c")
    tab.wait(lambda: "the name" in tab.text("status"))
    assert tab.script("return String(getSelection())") == "walk"
    tab.press("f", Keys.DOWN)
    assert tab.text("name") == "token"
    assert tab.table("#callers tr") == [["40.00%", "40 ms", "parse"], ["20.00%", "20 ms", "walk"]]
    tab.press(Keys.ENTER, "f")
    assert tab.box(0.5, 5)[0] == "token"
    tab.press(Keys.ESCAPE, Keys.DOWN * 2, "h")
    assert tab.texts("#hidden li") == ["Hidden: parse"]
    assert tab.stacks()["main;token"] == 40 and tab.stacks()["main"] == 10
    tab.press("u", Keys.ESCAPE, Keys.DOWN, "H")
    assert tab.texts("#hidden li") == ["Hidden: libapp.so"] and tab.stacks() == {"": 100}
    # Before the graph come the timeline and the hidden object.
    tab.press(Keys.SHIFT, Keys.TAB * 2)
    tab.press(Keys.ENTER)
    tab.press(Keys.DOWN)
    assert tab.selected() == "main"


@in_one_browser
def test_reshaped_graphs_agree_with_reshaped_stacks(tab):
    chance = random.Random(20)
    stacks = [chance.choices("abcdef", k=chance.randrange(1, 9)) for _ in range(300)]

    def folded(stack):
        kept = []
        for name in stack:
            kept = kept[:kept.index(name) + 1] if name in kept else kept + [name]
        return kept

    tab.export("-i", profiles.recording(".", [Samples(1, stack) for stack in stacks]))
    tab.press("t")
    tab.click("c")
    calls = Counter(a for stack in stacks
                    for a, b in set(zip(stack, stack[1:])) if b == "c")
    assert {name: cost for _, cost, name in tab.table("#callers tr")} == {
        name: f"{count} ms" for name, count in calls.items()}
    tab.press("t", "h")
    stacks = [[name for name in stack if name != "c"] for stack in stacks]
    assert tab.stacks() == Counter(map(";".join, stacks))
    tab.press("f")
    assert tab.stacks() == Counter(";".join(folded(stack)) for stack in stacks)
    tab.press("i", "/", "e")
    inverted = [";".join(reversed(folded(stack))) for stack in stacks]
    assert tab.stacks() == Counter(inverted)
    places = {stack.partition("e")[0] for stack in inverted if "e" in stack}
    assert tab.text("count") == f"{len(places)} matches"


@in_one_browser
def test_frames_are_chosen_as_the_option_does(tab):
    # Samples have script frames only once the recorder traces the thread.
    Path("app.py").write_text('while "TracerPid:\\t0" in open("/proc/self/status").read(): pass\n' +
                              ALTERNATE.read_text())
    record_stacks("user", interpreter("system"), "-S", "app.py", 0.1)
    tab.export()
    assert tab.find("frames").get_property("value") == "mixed"
    for kind in "all", "script", "native", "mixed":
        expected = Counter()
        for stack, count in Stacks("--frames", kind).counts.items():
            expected[stack.partition(";")[2]] += count
        tab.choose("frames", kind)
        assert tab.stacks() == expected, kind
    # Here the choice decides which samples there are.
    tab.export("--dsos", "app.py")
    assert not tab.find("frames").is_displayed()
    assert tab.stacks().total() == Stacks("--frames", "mixed", "--dsos", "app.py").count()


@in_one_browser
def test_source_lines_have_their_costs_and_come_only_on_request(tab):
    profiles.record("perf.data", profiles.phases())
    source = (WORKLOADS / "phases.c").read_text().splitlines()
    hot = next(number for number, line in enumerate(source, 1) if "the hot line" in line)
    for options in (), ("--with-source",):
        tab.export(*options)
        tab.press("t")
        rows = {row[4]: row for row in tab.table()}
        tab.click("changing")
        assert f"phases.c:{hot - 2}" in tab.text("details")
        data = tab.script("return JSON.stringify(page.model.data)")
        assert ("the hot line" in data) == bool(options) and "#include" not in data
    lines = {int(line): row for *row, line, _ in tab.table(".source tbody tr")}
    assert lines[hot] == [rows["changing"][1], rows["changing"][3]] and lines[hot - 2] == ["", ""]
    assert "SPIN(SLOWDOWN * PHASE_MS); /* the hot line */" in tab.text("details")
    tab.click("descend")
    assert [row[1] for row in tab.table(".source tbody tr") if row[1]] == [rows["descend"][3]]
    assert "only the HTML page" in refusal("export", "--with-source", "-o", "a.folded")


def test_tracks_lead_from_a_wait_to_its_waker(tab, waiting):
    path, threads = waiting
    tab.export("-i", path)
    events = tab.texts("#metric option")
    assert {"wall", "on-cpu", "off-cpu", "runnable", "waker"} < {e.split(":")[0] for e in events}
    assert all(": Time " in event or "samples" in event for event in events)
    assert {"running", "runnable", "blocked"} < set(tab.texts("#legend li"))

    # The lines are the process, its main thread, and then mixed, holder and waiter.
    tid, holder = threads["waiter"].tid, threads["holder"].tid
    waits, length = tab.script("const { waits, slices, sliceTime } = page.model.data;"
                               "return [waits, slices * sliceTime]")
    start, end = max(((start, end) for start, end, waker in
                      zip(waits["start"], waits["end"], waits["waker"]) if "hold_lock" in waker),
                     key=lambda wait: wait[1] - wait[0])
    tab.pointer("track-canvas", (start + end) / 2 / length, 4.8 * TRACK_HEIGHT).click().perform()
    assert re.match(rf"waiter \(tid {tid}\) — blocked for .* in take_lock, .* — "
                    rf"woken by holder \(tid {holder}\) in hold_lock$", tab.text("status"))
    assert "hold_lock" in tab.texts("#details ol:first-of-type li")
    tab.press("w")
    assert tab.find("thread").get_property("value").endswith(f"/{holder}")
    blocked = costs_by("tid", "off-cpu", "-i", path, "--tid", tid).popitem()[1]
    tab.press("r")
    tab.find("tracks").send_keys(Keys.UP * 9, Keys.DOWN * 4, Keys.ENTER)
    tab.choose("metric", "off-cpu")
    assert tab.text("summary") == f"off-cpu: {float(f'{blocked / 1e6:.4g}'):g} ms"

    # A range inside the wait has its own length of it.
    tab.drag((3 * start + end) / 4 / length, (start + end) / 2 / length)
    part = float(re.match(r"off-cpu: ([\d.]+) ms", tab.text("summary"))[1])
    assert part * 1e6 == pytest.approx((end - start) / 4, abs=length / 200)
    tab.find("tracks").send_keys(Keys.UP, Keys.RIGHT)
    assert tab.selected() == f"holder (tid {holder})" and "blocked for" in tab.text("status")
    assert {node >= 0 for node, waker in zip(waits["wakerNode"], waits["waker"])
            if waker == "[timer]"} == {True}


@in_one_browser
def test_the_live_heap_is_drawn_over_time(tab):
    """Many allocations of one stack fall into one millisecond here."""
    perf_sf("record", "--heap=1", heap_program(), "serve", 10)
    tab.export()
    assert "live heap, up to 3.014 MiB" in tab.texts("#legend li")
    assert tab.script("return Math.max(...page.model.data.liveHeap)") == 3 * 2**20 + 15000
    event = json.loads(perf_sf("report", "--json", "-e", "bytes").stdout)["events"][0]
    assert tab.text("summary").endswith(f" in {event['samples']:,} samples")
    tab.pointer("timeline", 0.5, 20).perform()
    assert "live heap" in tab.text("tip")


def test_every_column_sorts_and_a_narrow_window_has_names(tab, standard):
    tab.export("-i", standard)
    tab.press("t")
    for column, title in enumerate(tab.texts("#columns th")[:5]):
        for descends in (column != 4, column == 4) if column else (False, True):
            tab.press(Keys.ENTER)
            cells = [row[column] for row in tab.table()]
            keys = cells if column == 4 else [float(re.match(r"[\d.]+", cell)[0]) for cell in cells]
            assert keys == sorted(keys, reverse=descends), title
        tab.press(Keys.TAB)

    # A window cannot be made this narrow, but a frame can.
    Path("narrow.html").write_text(
        '<!doctype html><iframe src="page.html" width=360 height=600 frameborder=0></iframe>')
    tab.driver.get(Path("narrow.html").absolute().as_uri())
    tab.driver.switch_to.frame(0)
    tab.wait(lambda: tab.text("status"))
    tab.click("Functions")
    tab.click("token")
    name = tab.driver.find_element("css selector", "#rows td.name")
    assert name.text == "token" and name.size["width"] > 120
    assert tab.script("return [...document.querySelectorAll('body *')].filter((each) =>"
                      " each.getBoundingClientRect().right > 360).map((each) => each.id)") == []


@in_one_browser
def test_a_long_table_comes_in_parts_and_in_order(tab):
    chance = random.Random(3)
    counts = {f"f{n:03}": chance.randrange(1, 12) for n in range(250)}
    tab.export("-i", profiles.recording(".", [Samples(n, [name]) for name, n in counts.items()]))
    tab.press("t")
    ranked = sorted(counts, key=lambda name: -counts[name])
    assert [row[4] for row in tab.table()] == ranked[:50]
    tab.find("more").click()
    assert [row[4] for row in tab.table()] == ranked


def luminance(colour):
    if colour.startswith("hsl"):
        hue, saturation, lightness = map(float, re.findall(r"[\d.]+", colour))
        parts = colorsys.hls_to_rgb(hue / 360, lightness / 100, saturation / 100)
    else:
        digits = colour[1:] if len(colour) == 7 else "".join(2 * digit for digit in colour[1:])
        parts = [byte / 255 for byte in bytes.fromhex(digits)]
    return sum(weight * (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4)
               for weight, part in zip((0.2126, 0.7152, 0.0722), parts))


def contrast(*colours):
    """As WCAG 2 defines it. Small text needs 4.5."""
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def test_the_view_is_saved_as_svg_and_both_themes_are_readable(tab, standard):
    tab.export("-i", standard)
    tab.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER, "s")
    saved = tab.driver.downloads / "flamegraph.svg"
    tab.wait(lambda: saved.exists() and saved.read_bytes().endswith(b"</svg>"))
    picture = ElementTree.parse(saved).getroot()
    widths = {box[0].text.split("\n")[0]: float(box[1].get("width")) + 1
              for box in picture.iterfind("{http://www.w3.org/2000/svg}g")}
    assert widths[MARKUP] / widths["work"] == pytest.approx(16 / 30, abs=0.01)
    assert "main" not in widths

    for _ in "light", "dark":
        theme, boxes = tab.script("""
            const style = getComputedStyle(document.documentElement), { palette } = page;
            return [Object.fromEntries(arguments[0].map(
                        (name) => [name, style.getPropertyValue(`--${name}`).trim()])),
                    [palette.cut(), palette.change(1), palette.change(-1), palette.grey(1),
                     ...Array.from({ length: 360 }, (_, hue) => palette.shade(hue, 68, 0.92))]];""",
                                  "page panel warning text muted accent more less".split())
        assert min(contrast(theme["text"], box) for box in [*boxes, theme["warning"]]) >= 4.5
        for ink in "text", "muted", "accent", "more", "less":
            assert min(contrast(theme[ink], theme[paper]) for paper in ("page", "panel")) >= 4.5
        tab.find("theme").click()


@in_one_browser
def test_the_page_says_what_it_leaves_out(tab, standard):
    tab.export("-i", standard, "--focus", "^walk$")
    assert tab.text("notes") == ("This is a part of the profile: only stacks with a function that "
                                 "matches ^walk$. That leaves out 80.00% of cpu-clock")
    tab.export("-i", standard, "--focus", "absent", "--with-source")
    tab.press(Keys.DOWN, Keys.ENTER, *"pifnhTwtt/x")
    assert "leaves no sample" in tab.text("notes") and tab.text("count") == "0 matches"
    assert not tab.script("return errors")
    perf_sf("diff", standard, standard, "--time", "10%/2", "-o", "diff.html")
    tab.open("diff.html")
    assert tab.text("notes") == "This is a part of the profile: only the times 10%/2"


@in_one_browser
@pytest.mark.parametrize("options", [(), ("--children", "--percent-limit", 4), ("--shares",)])
def test_a_comparison_of_runs_agrees_with_the_text(tab, options):
    chance = random.Random(5)
    growth = {f"f{n}": (chance.randrange(20, 900), 1 + n / 40, chance.uniform(0, 0.3))
              for n in range(30)}
    sides = []
    for side in "before", "after":
        sides.append(f"--{side}")
        for run in range(5):
            costs = {name: int(cost * (factor if side == "after" else 1) *
                               (1 + chance.random() * spread) *
                               (3 if chance.random() < 0.05 else 1))
                     for name, (cost, factor, spread) in growth.items()}
            sides.append(profiles.callgrind(f"{side}{run}", "ob=app\n" + "".join(
                f"fn=main\n1 1\ncfn={name}\ncalls=1 5\n2 {cost}\nfn={name}\n5 {cost}\n"
                for name, cost in costs.items())))
    kind = "inclusive" if "--children" in options else "self"
    functions = json.loads(perf_sf("diff", "--json", *options, *sides).stdout)["functions"]
    perf_sf("diff", "-o", "diff.html", *options, *sides)
    tab.open("diff.html")
    assert "as wide as its" in tab.text("about")
    boxes = tab.script("return page.graph.root.children(0).boxes[0].children(0).boxes"
                       ".map((box) => page.wording.name(box))")
    assert set(boxes) == {function["name"] for function in functions} - {"main"}
    tab.press("t")
    rows = [(row[4], row[0].startswith("~")) for row in tab.table()]
    assert rows == [(function["name"], function[kind]["noise"]) for function in functions]
    assert {noise for _, noise in rows} == {False, True}
    change = float(tab.table()[0][0].replace(",", "").rstrip("%"))
    assert change == pytest.approx(functions[0][kind]["change"], abs=0.01)


@in_one_browser
@pytest.mark.parametrize("options", [(), ("--shares",)])
def test_a_comparison_of_pairs_agrees_with_the_text(tab, options):
    chance = random.Random(5)
    sides = [], []
    for run in range(10):
        spell = 2 if run // 2 in (0, 3) else 1
        samples = [profiles.Samples(int(200 * spell * (1 + run % 2 * n / 20) *
                                        chance.uniform(1, 1.2) *
                                        (2 if chance.random() < 0.05 else 1)), [f"f{n}"])
                   for n in range(20)]
        sides[run % 2].append(profiles.recording(f"run{run}", samples, start=(run + 1) * 10**11))
    files = "--before", *sides[0], "--after", *reversed(sides[1])
    result = json.loads(perf_sf("diff", "--json", *options, *files).stdout)
    perf_sf("diff", "-o", "diff.html", *options, *files)
    tab.open("diff.html")
    tab.press("t")
    noise = {row[4]: row[0].startswith("~") for row in tab.table()}
    assert noise == {each["name"]: each["self"]["noise"] for each in result["functions"]}
    assert result["paired"] and set(noise.values()) == {False, True}


def test_report_opens_the_page_in_a_browser(standard):
    environment = {**os.environ, "BROWSER": "cp -p -t opened", "TMPDIR": os.getcwd()}
    os.mkdir("opened")
    Path("settings").write_text("[tui]\nreport = false\n")
    environment["PERF_CONFIG"] = "settings"
    said = perf_sf("report", "--web", "-i", standard, env=environment).stderr
    (page,) = Path("opened").iterdir()
    assert said == f"Wrote {Path.cwd() / page.name}\n" and page.stat().st_mode & 0o777 == 0o600
    assert page.read_text() == perf_sf("export", "--to", "html", "-i", standard).stdout
    result = perf_sf("report", "--web=a b.html", "-i", standard, check=False,
                     env={**os.environ, "BROWSER": "false"})
    assert result.returncode == 1 and "no browser opened" in result.stderr
    assert Path("a b.html").exists()
    assert "cannot be combined" in refusal("report", "--web", "--json", "-i", standard)
    assert "needs --web" in refusal("report", "--with-source", "-i", standard)


def test_the_timeline_has_the_live_heap(tab):
    perf_sf("record", "--heap=1", heap_program(), "serve", 10)
    tab.export()
    assert tab.find("timeline").is_displayed()
    assert max(tab.script("return page.model.data.liveHeap")) == (3 << 20) + 15000


def test_a_wait_is_named_by_the_frames_that_are_shown(tab):
    need_root()
    perf_sf("record", "--off-cpu", interpreter("system"), "-c",
            "import time\ndef nap(): time.sleep(0.1)\ntime.sleep(0.3)\nnap()")
    tab.export()
    texts = tab.script("return page.model.data.waits.end.map("
                       "(_, wait) => page.tracks.describeWait(wait)[1])")
    assert any(" in nap, " in text for text in texts)
