"""Every view gives Self to the function that holds the machine code, on real optimised programs."""
import json
import re
from collections import Counter

import pytest

from displays import Tab, chromium
from terminals import Terminal
from harness import compiled, perf_sf
from reports import event

import perfsf

PERIOD = 250000


def record(directory, *command):
    path = directory / "perf.data"
    perf_sf("record", "-e", "cpu-clock:u", "-c", PERIOD, "-N", "-o", path, "--", *command)
    return path


@pytest.fixture(scope="module")
def spin(tmp_path_factory):
    """spin() does all of its work in step(), which is inlined into it."""
    program = compiled("gcc", "-O2", "-g", "spin-inlined.c", name="spin-inlined")
    return record(tmp_path_factory.mktemp("spin"), program, 200000000)


@pytest.fixture(scope="module")
def threads(tmp_path_factory):
    program = compiled("g++", "-O2", "-g", "-pthread", "mt_inline.cpp", name="mt_inline")
    return record(tmp_path_factory.mktemp("threads"), program, 1)


@pytest.fixture(params=["spin", "threads"])
def recording(request):
    return request.getfixturevalue(request.param)


def summed(pairs):
    """The sum for each key, without the keys whose sum is zero."""
    result = Counter()
    for key, cost in pairs:
        result[key] += cost
    return +result


def spelled(name, inlined):
    return name + " (inlined)" * inlined


def reported(path, kind="self", keys="sym"):
    entries = event("-i", path, "-g", "none", "-s", keys)["entries"]
    return summed((entry["keys"]["symbol"], entry[kind]["period"]) for entry in entries)


def test_the_report_gives_inlined_functions_children_only(recording):
    own, children = reported(recording), reported(recording, "children")
    inlined = {name: cost for name, cost in children.items() if name.endswith(" (inlined)")}
    assert max(inlined.values()) > sum(own.values()) / 10
    assert not set(inlined) & set(own)
    assert reported(recording, keys="sym,srcline") == own


def test_query(recording):
    rows = json.loads(perf_sf("query", "-i", recording, "list", "functions", "--json").stdout)
    assert summed((row["function"], row["self"]) for row in rows) == reported(recording)


def test_diff(recording):
    def without_clone_suffix(name):
        return re.sub(r"( \[clone .*|\.(constprop|isra|part|cold).*)", "", name)

    rows = json.loads(perf_sf("diff", "--json", recording, recording).stdout)["functions"]
    expected = summed((without_clone_suffix(name), cost)
                      for name, cost in reported(recording).items())
    for side in "before", "after":
        assert summed((row["name"], row["self"][side]["value"]) for row in rows) == expected


def test_annotate(recording):
    text = perf_sf("annotate", "-i", recording, "--json", "--percent-limit", 0).stdout
    functions = json.loads(text)["functions"]
    assert summed((spelled(function["function"], function["inlined"]), function["self"])
                  for function in functions) == reported(recording)
    for function in functions:
        for rows in function["lines"], function["instructions"]:
            assert not rows or sum(row["self"] for row in rows) == function["self"]


def test_annotate_of_an_inlined_function(spin):
    step, = json.loads(perf_sf("annotate", "-i", spin, "--json", "step").stdout)["functions"]
    children = reported(spin, "children")["step (inlined)"]
    assert (step["self"], step["children"]) == (0, children)
    for rows in step["lines"], step["instructions"]:
        assert [sum(row[kind] for row in rows) for kind in ("self", "children")] == [0, children]


def test_python(recording):
    profile = perfsf.load(recording)
    for table in profile.functions(), profile.lines():
        assert summed((spelled(row.function.name, row.function.inlined), row.self)
                      for row in table) == reported(recording)


def test_python_lines_are_the_reports(spin):
    entries = event("-i", spin, "-g", "none", "-s", "sym,srcline", "-d", "spin-inlined")["entries"]
    expected = {tuple(entry["keys"].values()):
                (entry["self"]["period"], entry["children"]["period"])
                for entry in entries if "spin-inlined.c:" in entry["keys"]["srcline"]}
    assert {(spelled(row.function.name, row.function.inlined), f"{row.file}:{row.line}"):
            (row.self, row.inclusive) for row in perfsf.load(spin).lines()
            if row.file.endswith("spin-inlined.c")} == expected


def shares(spin):
    """The Self of spin() and the Children of step(), as percentages of all."""
    own, children = reported(spin), reported(spin, "children")
    return [f"{100 * cost / sum(own.values()):.2f}%"
            for cost in (own["spin"], children["step (inlined)"])]


def test_the_page(spin):
    own, inlined = shares(spin)
    perf_sf("export", "-i", spin, "-o", "page.html")
    perf_sf("diff", spin, spin, "-o", "diff.html")
    with chromium() as driver:
        tab = Tab(driver)
        tab.open("page.html")
        boxes = {box[0]: box for box in (tab.box(0.02, depth) for depth in range(1, 11))}
        assert boxes["spin"][2].startswith(f"self {own}")
        assert boxes["step"][2].startswith("self 0.00%")
        tab.press("t")
        rows = {row[4]: row for row in tab.table()}
        assert rows["spin"][1] == own
        assert (rows["step (inlined)"][1], rows["step (inlined)"][3]) == ("0.00%", inlined)
        tab.open("diff.html")
        tab.press("t")
        compared = {row[4]: row[1:3] for row in tab.table()}
        assert compared["spin"] == [rows["spin"][0]] * 2 and compared["step"] == ["0", "0"]


def test_the_terminal_ui(spin):
    own, inlined = shares(spin)
    with Terminal() as terminal:
        terminal.start("-i", spin)
        terminal.expect(rf"% {own} \S+ \+ spin\n(.|\n)* {inlined} 0.00% \S+ \+ step \(inlined\)")
        terminal.press("T", "E")
        terminal.expect(rf"Tree, top(.|\n)*% {own} \S+ - spin {inlined} 0.00% \S+ step \(inlined\)")
        terminal.press("B")
        terminal.expect(rf"Tree, bottom-up {own} {own} \S+ \+ spin\n", absent="step")
