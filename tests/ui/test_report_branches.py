"""Branch stacks, on recordings from machines that have them."""
import os
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from harness import perf, perf_sf, shared
from reports import body, event, paths, rows

FILES = ["lbr-4.14", "lbr-callchain-3.8", "lbr-hwindex-arm64-5.15", "lbr-large-4.13"]
LARGE_OBJECT = "propeller_sample_1.bin.gen"


def recording(name):
    return "-f", "-i", shared(f"data/perf-data/{name}.data")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("keys", ["comm,dso_from,dso_to", "mispredict,abort,in_tx,cycles"])
def test_branches_add_up_as_in_perf(name, keys):
    def counts(tool, *options):
        # perf repeats some lines, and shows cycles as a signed 16-bit number.
        result = Counter()
        for _, count, *values in rows(tool, *recording(name), "-b", "-n", "-s", keys, *options):
            result[tuple(int(v) % 65536 if re.fullmatch(r"-?\d+", v) else v
                         for v in values)] += int(count)
        return result
    assert counts(perf_sf) == counts(perf, "-w", "0,0,99,99,99") != {}


def test_branches_are_the_default_view_where_they_were_recorded(excerpt):
    def user_code(tool):
        return sorted((row[0], *row[3:]) for row in rows(tool, *excerpt)
                      if row[2].startswith("propeller") and row[4].startswith("[.] 0x00000000"))
    assert user_code(perf_sf) == user_code(perf) != []


def test_call_stacks_from_lbr_are_call_chains():
    options = *recording("lbr-callstack-5.4"), "-s", "dso"
    assert sorted(rows(perf_sf, *options)) == sorted(rows(perf, *options))


@pytest.fixture(scope="module")
def excerpt():
    """The options for the first 300 samples of the large recording."""
    times = perf("script", *recording("lbr-large-4.13"), "--ns", "-F", "time").stdout.split()
    return *recording("lbr-large-4.13"), "--time", f"0,{times[299].rstrip(':')}"


@pytest.fixture(scope="module")
def branch_stacks(excerpt):
    """For each sample, (from, to, predicted, cycles), newest first, as perf reads them."""
    text = perf("script", *excerpt, "-F", "brstackoff,dso").stdout
    branch = r"0x(\w+)\((.*?)\)/0x(\w+)\((.*?)\)/(.)/././(\d+)"
    return [[((Path(a).name, int(source, 16)), (Path(b).name, int(target, 16)), flag == "P",
              int(cycles)) for source, a, target, b, flag, cycles in re.findall(branch, line)]
            for line in text.splitlines()]


def fold(branches):
    """[branch, repetitions of the loop that it starts, their cycles]"""
    kept, position = [], 0
    while position < len(branches):
        ends = [branch[:2] for branch, _, _ in kept]
        length = next((n for n in range(1, len(kept) + 1)
                       if ends[-n:] == [b[:2] for b in branches[position:position + n]]), 0)
        if length:
            kept[-length][1] += 1
            kept[-length][2] += sum(b[3] for b in branches[position:position + length])
        else:
            kept.append([branches[position], 0, 0])
        position += length or 1
    return kept


@pytest.mark.parametrize("key", ["address", "function", "srcline"])
def test_history_adds_up_the_counts_of_matched_branches(excerpt, branch_stacks, key):
    expected = defaultdict(Counter)
    for branches in branch_stacks:
        path = ()
        for (source, target, predicted, cycles), iterations, loop_cycles in fold(branches):
            expected[path + (target,)].update(arrivals=1, predicted=predicted)
            path += (target, source)
            expected[path].update(departures=1, cycles=cycles, iterations=iterations,
                                  loop_cycles=loop_cycles)
    entry = event(*excerpt, "--branch-history", "-s", "comm", "-g", f"0.3,{key}")["entries"][0]
    tree = paths(entry["tree"], lambda node: (node["dso"], int(node["symbol"], 16)))
    assert len(tree) > 500 and any(node["branches"]["iterations"] > 9 for node in tree.values())
    assert {path: +Counter(node["branches"]) for path, node in tree.items()} == {
        path: +expected[path] for path in tree}


def test_history_is_annotated_as_by_perf():
    """Up to the first loop: perf folds only some repetitions of one."""
    def first_history(tool):
        lines = body(tool, *recording("lbr-4.14"), "--branch-history", "-g", "callee")[2:2 + 24]
        # perf shows load addresses, which end like the offsets.
        return [re.search(r"0x\w*(\w{3}( \(.*\))?)$", line).group(1) for line in lines]

    # perf waits for addr2line to answer about the missing objects, which the real one does not.
    Path("addr2line").write_text("#!/bin/sh\nwhile read line; do echo '??'; echo '??:0'; done\n")
    Path("addr2line").chmod(0o755)
    environment = {**os.environ, "PERF_EXEC_PATH": str(Path.cwd())}
    expected = first_history(lambda *words: perf(*words, env=environment))
    assert first_history(perf_sf) == expected
    assert any("predicted:0.0%" in line for line in expected)


def test_jumps_are_taken_or_passed(excerpt, branch_stacks):
    taken, runs = Counter(), Counter()
    for branches in branch_stacks:
        taken.update(source for source, _, _, _ in branches)
        runs.update((older[1], newer[0]) for newer, older in zip(branches, branches[1:]))
    text = perf_sf("export", *excerpt, "--to", "callgrind", "--no-compress", "-o", "-").stdout
    found = re.findall(r"^jcnd=(\d+)/(\d+) .*\n0x(\w+)", text, re.M)
    busiest = max(found, key=lambda jump: int(jump[1]))
    source = LARGE_OBJECT, int(busiest[2], 16)
    passed = sum(count for (start, end), count in runs.items() if start <= source < end
                 and start[0] == end[0])
    assert passed and (int(busiest[0]), int(busiest[1])) == (taken[source], taken[source] + passed)
