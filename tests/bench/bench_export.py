"""Exports beside perf's folding, and the page and the terminal UI on a very large profile."""
import random
import time
from pathlib import Path

import profiles
from displays import Tab, Terminal, chromium
from harness import PERF_SF, compiled, need_tool, perf, perf_sf
from measure import Row, measure

SIZE = 100_000

PAGE_ACTIONS = {
    "zoom": "page.graph.zoomTo(page.graph.zoom.children[0])",
    "pick a time range": "page.filter.range = [100, 900]; page.model.select(page.filter);"
                         "page.showSelection()",
    "drag it": "page.filter.range = [110, 910]; page.model.select(page.filter);"
               "page.showSelection()",
    "invert": "page.invert()",
    "search": "document.getElementById('search').value = '77'; page.search()",
    "table": "page.matches = null; page.showTable(true)",
}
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
    theirs = measure(need_tool("perf"), "script", "report", "stackcollapse", rounds=2, timeout=30)
    for label, options in (("", ["--no-inline"]), (", with inlined functions", [])):
        ours = measure(PERF_SF, "export", "--to", "folded", *options)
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


def page(path):
    perf_sf("export", "-i", path, "-o", "large.html")
    with chromium() as driver:
        start = time.perf_counter()
        Tab(driver).open("large.html")
        yield Row(f"page of {SIZE:,} stacks, time to open and size",
                  f"{time.perf_counter() - start:.2f} s, "
                  f"{Path('large.html').stat().st_size / 1e6:.1f} MB")
        yield slowest(f"page of {SIZE:,} stacks", {name: driver.execute_script(
            f"const start = performance.now(); {script}; return performance.now() - start") / 1000
            for name, script in PAGE_ACTIONS.items()})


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
