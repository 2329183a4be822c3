"""Every path that runs several threads. `make races` runs these under ThreadSanitizer."""
import re
from pathlib import Path

import pytest

from harness import BUILD, WORKLOADS, need_root, need_tool, perf_sf, run
from recordings import written

# Several processes, each with several libraries, so that tables load while others are in use.
WORKLOAD = ["sh", "-c", f"/usr/bin/python3 {WORKLOADS / 'py_mix.py'} 1 & "
            f"g++ -O1 -DN=0 -c {WORKLOADS / 'heavy_tmpl.cpp'} -o /dev/null; wait"]


@pytest.fixture(scope="module")
def stack_copies(tmp_path_factory):
    need_tool("g++")
    path = tmp_path_factory.mktemp("threads") / "perf.data"
    perf_sf("record", "-N", "-e", "cpu-clock:u", "-F", 3000, "--call-graph", "dwarf", "-o", path,
            "--", *WORKLOAD)
    return path


@pytest.mark.parametrize("view", [["script", "--no-inline"], ["report", "--stdio", "--no-inline"],
                                  ["export", "--to", "folded", "-o", "-"]])
def test_the_output_is_the_same_for_any_number_of_threads(stack_copies, view):
    one, *others = (perf_sf(*view, "-i", stack_copies, "--jobs", n).stdout for n in (1, 2, 7))
    assert "cc1plus" in one and others == [one, one]


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
def test_the_recorder_keeps_every_sample_that_it_counts(unwinder):
    if unwinder == "bpf":
        need_root()
    summary = perf_sf("record", "-z", "--unwinder", unwinder, "--", *WORKLOAD).stderr
    assert re.search(rf"SAMPLE events: +{written(summary)} ", perf_sf("report", "--stats").stdout)


def test_rotation_with_waits_keeps_every_sample():
    need_root()
    summary = perf_sf("record", "-N", "--off-cpu", "--switch-output=8K", "--", *WORKLOAD).stderr
    counts = [re.search(r"SAMPLE events: +(\d+) ", perf_sf("report", "--stats", "-i", path).stdout)
              for path in Path().glob("perf.data.*")]
    assert len(counts) > 1 and sum(int(count[1]) for count in counts if count) == written(summary)


def test_workers_unwind_and_intern_a_live_target():
    """Page faults come so fast that batches fill up, which starts the workers."""
    result = run(BUILD / "tools/capture-profile", "-j", 3, "-g", "dwarf", "-e",
                 "page-faults/period=1/u", need_tool("g++"), "-E", "-o", "/dev/null",
                 WORKLOADS / "heavy_tmpl.cpp")
    assert re.search(r"^cc1plus;_start;.*;main;", result.stdout, re.M)
