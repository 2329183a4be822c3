"""script's text and its Python handlers, beside perf on the same recordings."""
from pathlib import Path

from harness import PERF_SF, WORKLOADS, compiled, need_tool, perf, perf_sf
from measure import Row, measure, measure_each, run_once

SAMPLES = 17000
HANDLER = """
from collections import Counter
stacks = Counter()

def process_event(sample):
    stacks[tuple([frame["sym"]["name"] for frame in sample["callchain"] if "sym" in frame])] += 1

def trace_end():
    print(len(stacks))
"""


def beside_perf(what, *arguments):
    """perf never waits for its addr2line children, so its CPU time is understated."""
    (ours, wall, _), peer = measure_each(
        (PERF_SF, "script", *arguments), (need_tool("perf"), "script", *arguments), timeout=20)
    if not peer:
        return Row(what, f"{wall:.2f} s elapsed", "perf: not done in 20 s", "5 times less",
                   wall <= 4)
    ratio = peer.cpu / ours
    return Row(what, f"{ours:.2f} s CPU", f"perf: {peer.cpu:.2f} s, {ratio:.1f} times as much",
               "5 times less", ratio >= 5)


def count_samples(path):
    return perf_sf("script", "-i", path, "-G", "-F", "tid").stdout.count("\n")


def large_program(name, *command):
    """The rate is chosen by a trial, to give at least the number of samples in the target."""
    rate = int(1.15 * SAMPLES / run_once(*command).cpu)
    perf("record", "-o", name, "-e", "cpu-clock", "-F", rate, "-m", 2048,
         "--call-graph", "dwarf", "--", *command)
    wall = measure(PERF_SF, "script", "-i", name).wall
    return Row(f"script with inlines, {name}, {count_samples(name):,} samples", f"{wall:.2f} s", "",
               f"under 2 s for {SAMPLES:,}", wall < 2)


def rows():
    program = compiled("g++", "-O2", "-g", "-pthread", "mt_inline.cpp", name="mt_inline")
    Path("chains.py").write_text(HANDLER)
    for frequency, rounds in ((3000, 10), (9999, 20)):
        perf("record", "-o", "copies", "-e", "cpu-clock", "-F", frequency, "-m", "8M",
             "--call-graph", "dwarf", "--", program, rounds)
        size = f"{count_samples('copies'):,} samples"
        yield beside_perf(f"script with inlines, mt_inline, {size}", "-i", "copies")
        yield beside_perf(f"a handler that reads every call chain, mt_inline, {size}", "-i",
                          "copies", "-s", "chains.py")
        yield beside_perf(f"the same without inlines, mt_inline, {size}", "-i", "copies",
                          "--no-inline", "-s", "chains.py")
    yield beside_perf(f"script -F +srcline, mt_inline, {size}", "-i", "copies", "-F", "+srcline")
    for rounds in 10, 60:
        perf_sf("record", "-o", "chains", "-e", "cpu-clock", "-F", 10000, "--", "/usr/bin/python3",
                WORKLOADS / "py_mix.py", rounds)
        yield beside_perf(f"the handler on {count_samples('chains'):,} unwound chains of python3",
                          "-i", "chains", "--no-inline", "-s", "chains.py")
    yield large_program("g++", need_tool("g++"), "-O2", "-c", WORKLOADS / "heavy_tmpl.cpp")
    yield large_program("node", need_tool("node"), "--perf-basic-prof", WORKLOADS / "jit.js")
