"""perf-sf report on inputs that have calls and no stacks, and on LuaJIT profiles."""
import re

import pytest

import profiles
from harness import compiled, need_tool, perf_sf, refusal, run, shared
from profiles import Samples
from reports import body, costs, event, paths

# The example of the format's specification.
SIMPLE = """fl=file1.c
fn=main
16 20
cfn=func1
calls=1 50
16 400
cfl=file2.c
cfn=func2
calls=3 20
16 400
fn=func1
51 100
cfl=file2.c
cfn=func2
calls=2 20
51 300
fl=file2.c
fn=func2
20 700
"""


def test_costs_call_counts_callers_and_callees():
    lines = [line.split() for line in body(perf_sf, "-i", profiles.callgrind("out", SIMPLE))]
    assert lines == [line.split() for line in """\
        100.00%  2.44% 820  20 0 file1.c [.] main
            callee 48.78% 3x func2
            callee 48.78% 1x func1
         85.37% 85.37% 700 700 5 file2.c [.] func2
            caller 48.78% 3x main
            caller 36.59% 2x func1
         48.78% 12.20% 400 100 1 file1.c [.] func1
            caller 48.78% 1x main
            callee 36.59% 2x func2""".splitlines()]


def test_trees_are_estimated_and_say_so():
    path = profiles.callgrind("out", SIMPLE)
    assert "estimated" in perf_sf("report", "-i", path, "-g", "graph").stdout
    assert "estimated" not in perf_sf("report", "-i", path).stdout
    tree = paths(event("-i", path, "-g", "graph", "-S", "func2")["entries"][0]["tree"])
    assert {path: node["self"]["period"] for path, node in tree.items()} == {
        ("main",): 0, ("main", "func2"): 400, ("main", "func1"): 0, ("main", "func1", "func2"): 300}
    assert costs("-i", path, "-s", "sym", "--focus", "func1", "--no-children") == {
        "func1": 100, "func2": 300}


def test_source_lines():
    path = profiles.callgrind("out", SIMPLE)
    assert costs("-i", path, "-s", "srcline", kind="children") == {
        "file1.c:16": 820, "file1.c:51": 400, "file2.c:20": 700}
    assert "'part'" in refusal("report", "-i", path, "-s", "part")


@pytest.mark.parametrize("name, total", [
    ("valgrind-instr-jumps", 192717159265), ("valgrind-cachesim-rust", 325259),
    ("cachegrind-go", 37543175), ("xdebug-2.5", 39865), ("pyprof2calltree", 6440400600),
    ("pprof-cpu", 1120), ("ruby-prof", 7775),
])
@pytest.mark.parametrize("chains", ["calls", "graph,20"])
def test_real_files_add_up_and_stay_within_their_total(name, total, chains):
    entries = event("-i", shared(f"data/callgrind/{name}.callgrind"), "-g", chains, "-e", {
        "xdebug-2.5": "Time", "pyprof2calltree": "ns", "pprof-cpu": "cpu(ms)",
        "ruby-prof": "wall_time"}.get(name, "Ir"))["entries"]
    assert sum(entry["self"]["period"] for entry in entries) == total
    assert all(entry["self"]["period"] <= entry.get("children", entry["self"])["period"] <= total
               for entry in entries)


def test_recursion_under_valgrind():
    program = compiled("gcc", "-O1", "-g", "cycles.c", name="cycles")
    run(need_tool("valgrind"), "--tool=callgrind", "--separate-recs=1", "--callgrind-out-file=out",
        program)
    annotated = run(need_tool("callgrind_annotate"), "--inclusive=yes", "--threshold=100",
                    "--auto=no", "out").stdout
    expected = {name: int(cost.replace(",", "")) for cost, name in
                re.findall(r"^ *([\d,]+) .*cycles\.c:(\w+)", annotated, re.M)}
    report = event("-i", "out", "-d", "cycles")
    entries = {entry["keys"]["symbol"]: entry for entry in report["entries"]}
    inclusive = {name: entry["children"]["period"] for name, entry in entries.items()}

    assert expected["even"] > report["period"]
    assert [inclusive[name] for name in ("main", "spin")] == [expected["main"], expected["spin"]]
    from_main = {call["symbol"]: call["total"]["period"] for call in entries["main"]["callees"]}
    assert (inclusive["even"], inclusive["descend"]) == (from_main["even"], from_main["descend"])
    assert inclusive["odd"] <= inclusive["even"]
    assert [entries[name]["calls"] for name in ("even", "odd", "descend")] == [11, 10, 21]
    assert "cycles of calls" in perf_sf("report", "-i", "out").stdout


def test_an_exported_recording_keeps_its_inclusive_costs():
    profiles.recording(".", [
        Samples(7, ["main", "a", "b", "a", "leaf"]), Samples(11, ["main", "b", "a", "b"]),
        Samples(13, ["main", "a", "a", "a"]), Samples(17, ["main", "b", "leaf"])])
    perf_sf("export", "--to", "callgrind", "-o", "out")
    expected = {"[all]": 48 * 10**6, **costs("-s", "sym", kind="children")}
    assert costs("-i", "out", "-s", "sym", kind="children") == expected


def test_events_are_chosen_or_shown_side_by_side():
    path = shared("data/callgrind/valgrind-cachesim-rust.callgrind")
    assert "--event: Dr, Dw" in perf_sf("report", "-i", path).stdout
    assert "Event count: 78145\n" in perf_sf("report", "-i", path, "-e", "Dr").stdout
    assert ": 325259 78145 35789 " in perf_sf("report", "-i", path, "--group").stdout


def test_luajit_allocations():
    text = shared("data/memprof/churn-s3m3.txt").read_text().split("REALLOCATIONS")[0]
    events = sum(int(count) for count in re.findall(r": (\d+) events", text))
    lines = costs("-i", shared("data/memprof/churn-s3m3.bin"), "-s", "srcline", "-e", "allocations")
    assert sum(lines.values()) >= events > 0
    busiest = re.search(r"churn.lua:(\d+).*?: (\d+) events", text)
    assert any(key.endswith(f"churn.lua:{busiest[1]}") for key in lines)
