"""The views and exports of a recording of --heap."""
import gzip
import itertools
import json
import os
import pickle
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import DATA, NOBODY, WORKLOADS, need_root, perf_sf, python, refusal
from heaps import heap_program
from recordings import own_samples, record, under
from stacks import marked_lines
from waits import costs_by
import perfsf

MEBIBYTE = 1 << 20


@pytest.fixture(scope="module")
def counted_recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("heap") / "perf.data"
    record("--heap=1", "-o", path, heap_program(), "alone", 100)
    return path


@pytest.fixture
def counted(counted_recording):
    shutil.copy(counted_recording, ".")


def test_the_report_shows_bytes_alone_unasked(counted):
    assert re.findall(r"of event '(.*)'", perf_sf("report").stdout) == ["bytes"]


def test_memprof_prints_its_tables(counted):
    text = perf_sf("memprof").stdout
    (line,) = marked_lines(WORKLOADS / "heap.c", "LINE leak */")
    place = rf"leaks \(.*{line}\)"
    assert re.search(rf"^{place}: 100 events\t\+2400B\t-0B$", text, re.M)
    assert re.search(rf"^{place} holds 2400B: 100 allocs, 0 frees$", text, re.M)
    assert re.search(r": 100 events\t\+0B\t-4800B\n\tOverrides:\n\t\thands_over ", text)
    assert re.search(r"^whole_family .*: 200 events\t\+540000B\t-40100B$", text, re.M)
    peak = sum(costs_by("sym", "peak_bytes").values())
    assert f"PEAK LIVE HEAP: {peak}B" in text
    code = "import perfsf; print(perfsf.memprof('perf.data').peak_bytes)"
    assert int(python("-c", code).stdout) == peak


def test_memprof_takes_the_options_for_input(counted):
    need_root()
    expected = perf_sf("memprof").stdout
    piped = perf_sf("memprof", "-i", "-", input=Path("perf.data").read_bytes(), text=False)
    assert piped.stdout.decode() == expected
    os.chown("perf.data", NOBODY, -1)
    assert "another user" in refusal("memprof")
    assert perf_sf("memprof", "-f").stdout == expected
    assert "one file" in refusal("memprof", "-i", "perf.data", "perf.data")


def test_memprof_needs_allocations():
    record("-e", "cpu-clock", "true")
    assert "record with --heap" in refusal("memprof")


def test_a_span_of_time_shows_a_slow_leak():
    record("--heap=1", heap_program(), "serve", 30)
    times = [sample.time for sample in under("leaks_slowly", own_samples())
             if sample.event == "heap-alloc"]

    def span(first, last):
        return f"{times[first] - 0.002:.6f},{times[last] - 0.002:.6f}"
    assert costs_by("sym", "live_bytes", "--time", span(10, 20)) == {
        "leaks_slowly": 10000, "keeps_the_latest": 5000}
    assert costs_by("sym", "live_bytes", "--time", f"{span(5, 8)} {span(10, 20)}") == {
        "leaks_slowly": 13000, "keeps_the_latest": 5000}
    assert "holds 10000B" in perf_sf("memprof", "--leak-only", "--time", span(10, 20)).stdout


def test_exports_are_weighted_by_bytes(counted):
    folded = perf_sf("export", "--to", "folded", "-o", "-").stdout
    assert re.search(r";leaks 2400$", folded, re.M)
    perf_sf("export", "-o", "heap.pb.gz")
    assert re.search(b"alloc_space.*alloc_objects.*inuse_space",
                     gzip.decompress(Path("heap.pb.gz").read_bytes()), re.S)


def test_the_firefox_profiler_gets_the_live_heap():
    record("--heap=1", heap_program(), "serve", 10)
    perf_sf("export", "-o", "heap.profile.json.gz")
    profile = json.loads(gzip.decompress(Path("heap.profile.json.gz").read_bytes()))
    changes = profile["counters"][0]["samples"]["count"]
    assert max(sum(changes[:end]) for end in range(len(changes))) == 3 * MEBIBYTE + 15000
    assert sum(profile["threads"][0]["samples"]["weight"]) == 3 * MEBIBYTE + 60000


def test_the_live_heap_shows_a_peak_that_lasted_for_an_instant(counted):
    perf_sf("export", "-o", "heap.profile.json.gz")
    profile = json.loads(gzip.decompress(Path("heap.profile.json.gz").read_bytes()))
    sizes = itertools.accumulate(profile["counters"][0]["samples"]["count"])
    assert max(sizes) == sum(costs_by("sym", "peak_bytes").values())


def changes(option, before, after):
    for name, amount in ("a", before), ("b", after):
        record(option, "-o", name, heap_program(), "estimate", amount)
    entries = json.loads(perf_sf("diff", "--json", "a", "b").stdout)["functions"]
    return {entry["name"]: entry["self"]["noise"] for entry in entries}


def test_diff_knows_the_noise_of_estimates():
    """One more block of 5 MB is sure to be seen, and 3% more of a few hundred samples is not."""
    noise = changes("--heap=64K", 31, 32)
    assert not noise["large_blocks"]
    assert sum(noise[name] for name in ("tiny_blocks", "small_blocks", "medium_blocks")) >= 2


def test_a_stored_recording_opens_whole():
    """It is of `heap count 2`. The C library adds 288 bytes for the thread."""
    def total(event):
        return sum(costs_by("comm", event, "-i", DATA / "heap-1.perf.data").values())
    assert total("live_bytes") == 555 + 2 * 24 + 777 + 288
    assert (total("allocations"), total("mmap_live_bytes")) == (27, 5 * MEBIBYTE)


def test_a_query_gives_self_cost_to_the_object_that_chose_to_allocate():
    """The dynamic loader allocates 288 bytes for a thread that the program starts."""
    stored = "-i", DATA / "heap-1.perf.data"
    total = costs_by("dso", "bytes", *stored)["heap"]
    assert perf_sf("query", *stored, "list", "objects").stdout == f"/tmp/demo/heap\t{total}\n"
    costs = perf_sf("query", *stored, "cost", "object", "ld-linux-x86-64.so.2").stdout
    assert f"bytes\t0\t288\t{total}" in costs.splitlines()


def live_heap(profile):
    """Returns the sizes that the Firefox export draws."""
    profile.export("heap.profile.json.gz")
    data = json.loads(gzip.decompress(Path("heap.profile.json.gz").read_bytes()))
    return list(itertools.accumulate(data["counters"][0]["samples"]["count"]))


def test_the_live_heaps_of_several_inputs_add_up(counted):
    record("--heap=1", "-o", "later", heap_program(), "alone", 10)
    first, later = perfsf.load("perf.data"), perfsf.load("later")
    sizes = live_heap(first)
    assert max(sizes) == first.event("peak_bytes").total
    assert live_heap(perfsf.load("perf.data", "perf.data")) == [2 * size for size in sizes]
    assert live_heap(perfsf.merge([later, first])) == sizes + live_heap(later)


@pytest.mark.filterwarnings("ignore::perfsf.ProfileWarning")
def test_a_pickle_keeps_the_live_heap():
    profile = perfsf.load(DATA / "heap-1.perf.data")
    for data in pickle.dumps(profile), (DATA / "profile-v3.pickle").read_bytes():
        assert live_heap(pickle.loads(data)) == live_heap(profile)


def test_python_counts_every_sample_of_a_heap(counted):
    profile = perfsf.load("perf.data")
    columns = profile.columns()
    samples = Counter()
    for event, count in zip(columns["event"], columns["samples"]):
        samples[event] += count
    assert samples == Counter({i: event.samples for i, event in enumerate(profile.events)})
    assert set(columns["cpu"]) == {-1}
    assert profile.filter(time="0%-100%").events == profile.events
