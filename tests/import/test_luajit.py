"""LuaJIT's profiles, against the text of its own parser and against a plain replay."""
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from callgrind import annotated, exported, parse, query
from harness import perf_sf, refusal, shared
from luajit import (ALLOC, CFUNC, END, FREE, INT, LFUNC, REALLOC, TRACE, prologue, random_events,
                    record)

FIXTURES = ["cfunc-s1m1", "cfunc-s3m3", "churn-s1m1", "churn-s3m3", "late-s1m1", "late-s2m2",
            "late-s2m3", "late-s3m3", "leak-s1m1", "leak-s3m3", "realloc-s1m1", "realloc-s3m3",
            "trace-s1m1", "trace-s1m2", "trace-s2m2", "trace-s2m3", "trace-s3m3"]
# The current parser merges reused prototypes and traces; the one before it did not.
TRUE_TEXT = {"late-s3m3": "late-s2m3", "trace-s3m3": "trace-s2m3"}
CHUNK = record(0, 0x1000, b"@a.lua", 0)


def fixture(name):
    return shared(f"data/memprof/{name}")


def saved(*parts):
    Path("input").write_bytes(b"".join(parts))
    return "input"


def memprof(path, *options):
    return perf_sf("memprof", "-i", path, *options).stdout


def tables(text):
    """The rows of each table with their overrides. Ties come in no fixed order."""
    found = []
    for table in re.split(r"^[A-Z]+ATIONS\n", text.split("HEAP SUMMARY:")[0], flags=re.M)[1:]:
        rows = re.findall(r"^(.*: (\d+) events.*\n(?:\t.*\n)*)", table, re.M)
        assert [int(n) for _, n in rows] == sorted((int(n) for _, n in rows), reverse=True)
        found.append((sorted(rows), table.count("\n")))
    return found


def holders(text, verb="holds"):
    return {name: int(size) for name, size in re.findall(rf"^(.*) {verb} (\d+)B", text, re.M)}


@pytest.mark.parametrize("name", FIXTURES)
def test_upstream_text(name):
    theirs = fixture(f"{TRUE_TEXT.get(name, name)}.txt").read_text().replace(" bytes", "B")
    ours = memprof(fixture(f"{name}.bin")).partition("PEAK LIVE HEAP")[0]
    assert tables(ours) == tables(theirs) and len(tables(ours)) == 3
    assert ours.partition("ALIASES:")[2] == theirs.partition("ALIASES:")[2]
    assert memprof(fixture(f"{name}.bin"), "--leak-only") == ours[ours.index("HEAP SUMMARY:"):]
    # Upstream's summary is right for a location whose blocks no realloc touched.
    resized = theirs.split("REALLOCATIONS")[1].split("DEALLOCATIONS")[0]
    summaries = [{line for line in text.split("\n") if " holds " in line
                  and line.split(" holds ")[0] not in resized} for text in (ours, theirs)]
    assert summaries[0] == summaries[1]


def test_the_heap_summary_is_the_live_heap():
    assert holders(memprof(fixture("realloc-s3m3.bin"))) == {
        "@realloc.lua:7": 65544, "INTERNAL": 6600, "@realloc.lua:8": 48, "@realloc.lua:4": 32}


def test_human_readable_sizes():
    assert tables(memprof(fixture("realloc-s3m3.bin"), "--human-readable")) == tables(
        fixture("realloc-s3m3.human.txt").read_text())
    events = [record(INT | ALLOC, 16, 2**41), record(LFUNC | ALLOC, 0x1000, 1, 32, 3 * 2**19)]
    text = memprof(saved(prologue(CHUNK), *events, END), "--human-readable")
    assert "holds 2048GiB" in text and "holds 1.50MiB" in text


@pytest.mark.parametrize("seed, count, most_live", [(1, 300, 20), (2, 40000, 3000)])
def test_live_and_peak_heap_against_a_replay(seed, count, most_live):
    events = list(random_events(random.Random(seed), count, most_live))
    blocks, held, peak, at_peak = {}, Counter(), 0, {}
    for _, line, old, new, size in events:
        if old:
            held.subtract(blocks.pop(old))
        if new:
            blocks[new] = {f"@a.lua:{line}": size}
            held.update(blocks[new])
        if held.total() > peak:
            peak, at_peak = held.total(), +held
    data = b"".join([prologue(CHUNK), *(event[0] for event in events), END])
    text = perf_sf("memprof", "-i", "-", input=data, text=False).stdout.decode()
    assert holders(text) == +held and holders(text, "held") == at_peak
    assert f"PEAK LIVE HEAP: {peak}B" in text


def test_a_file_cut_at_any_byte_gives_its_complete_events():
    start = prologue(CHUNK)
    events = [record(LFUNC | ALLOC, 0x1000, 7, 0x4000 + 16 * n, 200) for n in range(2)]
    whole = start + b"".join(events)
    for size in range(3, len(whole) + 1):
        result = perf_sf("memprof", "-i", saved(whole[:size]))
        assert "no epilogue" in result.stderr
        complete = max(size - len(start), 0) // len(events[0])
        assert sum(holders(result.stdout).values()) == 200 * complete


@pytest.mark.parametrize("data, cause", [
    (b"ljs\4\0\0\0", "offset 0: unknown symbol table version 4"),
    (prologue(events=b"ljm\4"), "offset 8: unknown memprof version 4"),
    (prologue(events=b"ljx\1"), "offset 8: neither"),
    (prologue(b"\3"), "offset 7: unknown type of symbol"),
    (prologue() + record(INT | ALLOC, 1, 1) + b"\x15\1\1", "offset 18: unknown source 5"),
    (prologue() + b"\x01\1\1\1\1", "offset 15: unknown source 0"),
    (prologue(events=b"ljm\1") + record(TRACE | ALLOC, 1, 1, 1), "offset 15: unknown source 4"),
    (prologue() + b"\x04\1", "offset 15: unknown kind"),
    (prologue() + b"\x05" + b"\xff" * 30, "offset 15: a number"),
    (prologue(events=b"ljp\2"), "sysprof"),
    (b"events: Ir\n", "not a LuaJIT"),
])
def test_bad_input(data, cause):
    assert cause in refusal("memprof", "-i", saved(data))


def test_failed_requests_and_repeated_c_symbols():
    symbols = record(CFUNC, 0x500, b"alias") + record(CFUNC, 0x500, b"make\x1b")
    text = memprof(saved(
        prologue(), symbols, record(CFUNC | ALLOC, 0x510, 16, 10), record(1, 0x9000, b"/bare.so"),
        symbols, record(CFUNC | ALLOC, 0x510, 32, 20), record(INT | REALLOC, 32, 20, 0, 999),
        record(INT | ALLOC, 0, 999), record(INT | FREE, 16, 10), END))
    assert "make\\x1b:0x500: 2 events\t+30B" in text
    assert holders(text) == {"make\\x1b:0x500": 20}


def test_allocations_as_a_profile():
    Path("out").write_text(exported(fixture("realloc-s3m3.bin")))
    line = {key[-1]: cost for key, cost in parse(Path("out").read_text()).items()
            if key[5:8] == ("realloc.lua", 0, 7)}
    assert line == {"allocations": 3, "bytes": 114712, "live_bytes": 65544, "peak_bytes": 65544}
    assert sum(annotated("out").values()) == 14 + 62
    rows = query(fixture("trace-s3m3.bin"), "list", "functions")
    assert {row["function"]: row["self"] for row in rows if row["object"] == "[jit]"} == {
        "TRACE [1] started at @trace.lua:8": 299, "TRACE [2] started at @trace.lua:13": 197,
        "TRACE [1] started at @trace.lua:15": 97}


def folded(path):
    text = perf_sf("export", "--to", "folded", "-i", path, "-o", "-").stdout
    return {tuple(stack.split(";")): int(n) for stack, n in re.findall(r"(.*) (\d+)\n", text)}


def test_sysprof_fixtures():
    assert sum(folded(fixture("sysprof-p1.bin")).values()) == 84
    stacks, native, theirs = folded(fixture("sysprof-p2.bin")), Counter(), Counter()
    for stack, count in stacks.items():
        native[tuple(name for name in stack[1:] if re.fullmatch(r"\w+", name))] += count
    for stack, count in re.findall(r"(.*)\t(\d+)", fixture("sysprof-p2.txt").read_text()):
        theirs[tuple(re.findall(r"(\w+):0x", stack))] += int(count)
    assert native == theirs
    assert sum(n for stack, n in stacks.items() if "@sysprof.lua:0" in stack) == 22
    assert stacks["TRACE", "=late:0", "TRACE [1] started at =late:1"] == 32


def test_lua_frames_follow_the_calls_into_lua():
    symbols = [record(1, 0x100 * n, name)
               for n, name in enumerate([b"main", b"lua_pcall", b"sort", b"lua_call", b"gc"], 1)]
    lua = (record(3, 5) + record(1, 0x2000, 9) + record(2, 0x300) + record(1, 0x1000, 0) + END)
    native = record(0, 0x410, 0x310, 0x210, 0x110, 0)[1:]
    path = saved(prologue(CHUNK, *symbols, events=b"ljp\2"), record(10, 0x2000, b"@a.lua", 9),
                 b"\2", lua, native, record(4, 0x500, 0x110, 0), END)
    assert folded(path) == {
        ("FFUNC", "main", "lua_pcall", "@a.lua:0", "sort", "lua_call", "@a.lua:9",
         "fast function #5"): 1, ("GC", "main", "gc"): 1}
    assert "offset 15: unknown kind of record" in refusal(
        "report", "-i", saved(prologue(events=b"ljp\2"), b"\x0d"))
