"""`report` beside perf's, on perf's own stack copies. With -N, both must read /proc/kallsyms."""
import re

from harness import PERF_SF, WORKLOADS, compiled, need_tool, perf, perf_sf
from measure import Row, measure, measure_each

SAMPLES = 17000
PERF_TIME_LIMIT = 15


def record(name, frequency, *command):
    path = f"{name}.data"
    perf("record", "-e", "cpu-clock", "-F", frequency, "--call-graph", "dwarf", "-m", "8M", "-N",
         "-o", path, *command)
    stats = perf_sf("report", "--stats", "-i", path).stdout
    return path, int(re.search(r"SAMPLE events:\s+(\d+)", stats).group(1))


def against_perf(name, recording, factor, *options):
    path, samples = recording
    words = "report", "--stdio", *options, "-i", path
    ours, theirs = measure_each((PERF_SF, *words), (need_tool("perf"), *words),
                                timeout=PERF_TIME_LIMIT)
    what = f"`{' '.join(words[:-2])}`, {name}, {samples:,} samples, CPU time"
    if theirs is None:
        return Row(what, f"{ours.cpu:.3f} s", f"perf: stopped after {PERF_TIME_LIMIT} s",
                   f"1/{factor} of perf", ours.cpu * factor <= PERF_TIME_LIMIT)
    return Row(what, f"{ours.cpu:.3f} s (1/{theirs.cpu / ours.cpu:.1f})",
               f"perf: {theirs.cpu:.2f} s", f"1/{factor} of perf", ours.cpu * factor <= theirs.cpu)


def with_inlines(name, recording, *options):
    """A shorter recording gets a shorter allowance; a longer one does not get more."""
    path, samples = recording
    words = "report", "--stdio", *options
    ours = measure(PERF_SF, *words, "-i", path)
    return Row(f"`{' '.join(words)}`, {name}, {samples:,} samples, CPU time", f"{ours.cpu:.3f} s",
               "", f"under 2 s for {SAMPLES:,} samples", ours.cpu < 2 * min(samples / SAMPLES, 1))


def rows():
    program = compiled("g++", "-O2", "-g", "-pthread", "mt_inline.cpp", name="mt_inline")
    threaded = record("threaded", 9999, program, "20")
    yield against_perf("threaded C++", threaded, 10, "--no-inline")
    yield against_perf("threaded C++", threaded, 5)
    yield against_perf("threaded C++", threaded, 5, "--sort", "srcline")

    compiler = record("compiler", 5999, need_tool("g++"), "-O2", "-c", WORKLOADS / "heavy_tmpl.cpp",
                      "-o", "/dev/null")
    yield against_perf("g++", compiler, 10, "--no-inline")
    yield with_inlines("g++", compiler)
    yield with_inlines("g++", compiler, "--sort", "srcline")

    node = record("node", 5999, need_tool("node"), "--perf-basic-prof", WORKLOADS / "jit.js")
    yield with_inlines("node", node)
    yield with_inlines("node", node, "--sort", "srcline")
