"""Exports beside perf's folding, and the page and the terminal UI on a very large profile."""
import random
import time
from pathlib import Path

from selenium.webdriver import Keys

import profiles
from displays import Tab, chromium, firefox
from terminals import Terminal
from harness import PERF_SF, compiled, need_tool, perf, perf_sf
from measure import Median, Row, measure_each

SIZE = 100_000

# Of an action's keys the slowest counts. Each action starts where the last one ended.
PAGE_ACTIONS = {
    "select": [Keys.DOWN, Keys.DOWN], "zoom": [Keys.ENTER], "details": ["p", Keys.DOWN],
    "hide a function": ["h"], "show it again": ["u", "p"], "fold recursion": ["f", "f"],
    "search": ["/", "f", "7", "7"], "next match": [Keys.ENTER, "n", "N"],
    "invert": ["i"], "next match, inverted": ["n"], "reset": ["r"], "threads": ["T", "T"],
    "table": ["t"], "sort": [Keys.TAB, Keys.TAB, Keys.ENTER, Keys.ENTER, "r"],
}
# This notes the time from each event to the end of the frame that shows its result.
STOPWATCH = """window.times = [];
for (const type of ["keydown", "pointermove"])
    addEventListener(type, ({ timeStamp }) => requestAnimationFrame(
        () => setTimeout(() => times.push(performance.now() - timeStamp))), true);"""
LAP = "requestAnimationFrame(() => setTimeout(() => arguments[0](Math.max(...times.splice(0)))))"
TERMINAL_ACTIONS = {
    "open a function": (["+"], r"- main"),
    "go to the end": (["End"], r"( 0\.00% .*\n){20}"),
    "order by self cost": (["o"], r"top-down .* \+ f0\n"),
    "search": (["/", "f99999", "Enter"], r"\+ f99999\n\n"),
    "zoom": (["f"], r"Function: f99999"),
}


def folding(length, frequency, rounds, target=None):
    """On a short recording most of the time goes to opening symbol tables, once."""
    program = compiled("g++", "-O2", "-g", "-pthread", "mt_inline.cpp", name="mt_inline")
    perf("record", "-q", "-e", "cpu-clock", "-F", frequency, "-m", "8M", "--call-graph", "dwarf",
         "-o", "perf.data", program, rounds)
    fold = PERF_SF, "export", "--to", "folded"
    theirs, *own = measure_each((need_tool("perf"), "script", "report", "stackcollapse"),
                                (*fold, "--no-inline"), fold, timeout=30)
    for label, ours in zip(("", ", with inlined functions"), own):
        ratio = theirs.cpu / ours.cpu
        yield Row(f"{length} dwarf recording to folded stacks{label}, CPU time",
                  f"{ours.cpu:.3f} s ({ratio:.0f} times less)",
                  f"perf script report stackcollapse: {theirs.cpu:.2f} s",
                  *((f"{target} times less", ratio >= target) if target else ()))


def large_recording():
    """Each stack ends in a function of its own, under up to 24 callers that many share."""
    chance = random.Random(1)
    return profiles.recording("large", [
        profiles.Samples(1, ["main", *(f"caller{depth}_{int(chance.expovariate(1.5))}"
                                       for depth in range(chance.randrange(4, 25))), f"f{n}"],
                         f"thread{n % 8}") for n in range(SIZE)])


def slowest(what, times):
    name = max(times, key=times.get)
    return Row(f"{what}, slowest action ({name})", f"{times[name] * 1000:.0f} ms")


def page_round(tab):
    def lap(action):
        action()
        return tab.driver.execute_async_script(LAP) / 1000

    tab.driver.get("about:blank")
    start = time.perf_counter()
    tab.open("large.html")
    times = {"open": time.perf_counter() - start}
    tab.driver.execute_script(STOPWATCH)
    for name, keys in PAGE_ACTIONS.items():
        times[name] = max(lap(lambda: tab.press(key)) for key in keys)
    lap(tab.pointer("timeline", 0.1, 20).click_and_hold().perform)
    times["drag a range"] = max(lap(tab.pointer("timeline", x, 20).perform) for x in (0.8, 0.9))
    tab.pointer("timeline", 0.9, 20).release().perform()
    return times


def page_times(browser):
    with browser() as driver:
        rounds = [page_round(Tab(driver)) for _ in range(5)]
    return {name: Median(times[name] for times in rounds) for name in rounds[0]}


def page(path):
    perf_sf("export", "-i", path, "-o", "large.html")
    size = Path("large.html").stat().st_size / 1e6
    for browser in chromium, firefox:
        what = f"page of {SIZE:,} stacks in {browser.__name__.title()}"
        times = page_times(browser)
        opening, name = times.pop("open"), max(times, key=times.get)
        yield Row(f"{what}, time to open and size", f"{opening:.2f} s, {size:.1f} MB",
                  target="1 s", met=opening <= 1)
        yield Row(f"{what}, slowest action ({name})", f"{times[name]:.3f} s",
                  target="0.1 s", met=times[name] < 0.1)


def terminal_ui(path):
    times = {}
    with Terminal() as terminal:
        terminal.start("-i", path)
        terminal.expect("main")
        for name, (keys, result) in TERMINAL_ACTIONS.items():
            start = time.perf_counter()
            terminal.press(*keys)
            terminal.expect(result)
            times[name] = time.perf_counter() - start
    yield slowest(f"terminal UI with {SIZE:,} functions", times)


def rows():
    yield from folding("long", 9999, 20, target=20)
    yield from folding("short", 1999, 10)
    path = large_recording()
    yield from page(path)
    yield from terminal_ui(path)
