"""Ten times the input, in each dimension, against the time for one."""
import os

import programs
import scaled
from harness import PERF_SF, perf_sf
from measure import Row, measure_each


def compare(what, flat_memory=False):
    small, large = measure_each(*((PERF_SF, "report", "--stdio", "--no-inline", "-i", path)
                                  for path in ("small.data", "large.data")))
    os.remove("large.data")
    ratio = large.wall / small.wall
    return Row(what, f"{ratio:.1f} times: {large.wall:.2f} s, {large.peak_mb:.0f} MB",
               f"a tenth: {small.wall:.2f} s, {small.peak_mb:.0f} MB",
               "11 times" + ", same memory" * flat_memory,
               ratio <= 11 and (not flat_memory or large.peak_mb <= 1.2 * small.peak_mb))


def of_samples(mode, repeats):
    perf_sf("record", "-F", 10000, "--call-graph", mode, "--", *programs.threads(4))
    times = repeats("perf.data") + 1
    scaled.repeated("perf.data", "small.data", times)
    count = scaled.repeated("perf.data", "large.data", 10 * times)
    return compare(f"{count:,} samples, {mode}, {os.path.getsize('large.data') / 1e9:.1f} GB", True)


def rows():
    yield of_samples("dwarf", lambda path: 5 * 10**8 // os.path.getsize(path))
    yield of_samples("sframe", lambda path: 10**6 // scaled.sample_count(path))
    for what, make, size in (("processes", scaled.with_processes, 20000),
                             ("mappings", scaled.with_mappings, 6000),
                             ("frames a stack", scaled.with_depth, 200),
                             ("symbols", scaled.with_symbols, 20000)):
        make(size).save("small.data")
        make(10 * size).save("large.data")
        yield compare(f"{10 * size:,} {what}")
