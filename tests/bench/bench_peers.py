"""report on perf's own stack-copy recordings, beside every other reader that is installed."""
import shutil
from pathlib import Path

import programs
from harness import CONDA, PERF_SF, perf, perf_sf
from measure import Row, measure_each
from scaled import sample_count

REPORT = ["report", "--stdio", "--no-inline", "-i", "perf.data"]


def peers():
    yield "perf report", ["perf", *REPORT]
    for parser in Path("/usr/lib").glob("*/libexec/hotspot-perfparser"):
        yield "hotspot-perfparser", [parser, "--input", "perf.data", "--output", "/dev/null"]
    if samply := shutil.which("samply", path=CONDA / "bin") or shutil.which("samply"):
        yield "samply import", [samply, "import", "--save-only", "-o", "out.json", "perf.data"]
    yield "reading the file", ["cat", "perf.data"]


def describe(usage):
    return f"{usage.cpu:.3f} s CPU, {usage.wall:.3f} s wall, {usage.peak_mb:.0f} MB"


def compare(name, workload):
    perf("record", "-e", "cpu-clock", "-F", 10000, "-m", "16M", "--call-graph", "dwarf",
         "-o", "perf.data", "--", *workload)
    names, commands = zip(*peers())
    ours, alone, *others = measure_each(*([PERF_SF, *REPORT, "--jobs", jobs] for jobs in (2, 1)),
                                        *commands)
    title = f"{name}, {sample_count('perf.data'):,} stack copies"
    for peer, theirs in zip(names, others):
        row = Row(f"{title}, beside {peer}", describe(ours), "no end in 120 s")
        if theirs:
            row = row._replace(ours=f"{row.ours}: {ours.cpu / theirs.cpu:.2f} of its CPU",
                               peer=describe(theirs))
        if theirs and peer.startswith("samply"):
            row = row._replace(target="0.20 of its CPU, less memory",
                               met=ours.cpu <= theirs.cpu / 5 and ours.peak_mb < theirs.peak_mb)
        if theirs and peer.startswith("perf"):
            row = row._replace(target="0.10 of its CPU", met=ours.cpu <= theirs.cpu / 10)
        yield row
    same = len({perf_sf(*REPORT, "--jobs", jobs).stdout for jobs in (1, 2)}) == 1
    yield Row(f"{title}, two threads beside one", f"{ours.wall / alone.wall:.2f} of its wall time",
              describe(alone), "0.60, same output", same and ours.wall <= 0.60 * alone.wall)


def rows():
    yield from compare("Threaded C++", programs.threads(40))
    yield from compare("g++", programs.compiler(12))
    perf_sf("record", "-e", "cpu-clock:u", "--", *programs.python(2))
    ours, theirs = measure_each([PERF_SF, *REPORT], ["perf", *REPORT], rounds=21)
    yield Row(f"Start to end on {sample_count('perf.data')} user samples of python3",
              f"{ours.wall:.3f} s", f"perf: {theirs.wall:.3f} s", "0.030 s", ours.wall <= 0.030)
