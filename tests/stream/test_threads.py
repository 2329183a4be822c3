"""Every path that runs several threads. `make races` runs these under ThreadSanitizer."""
import re

import pytest

from harness import WORKLOADS, need_root, need_tool, perf_sf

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
    written = re.search(r"wrote (\d+) samples", summary)[1]
    assert re.search(rf"SAMPLE events: +{written} ", perf_sf("report", "--stats").stdout)
