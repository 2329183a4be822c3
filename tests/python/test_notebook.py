"""What perfsf offers to a notebook: data frames, file objects, reprs, pictures and recording."""
import gzip
import html
import io
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy
import pytest

import profiles
from harness import perf_sf, python, shared
from profiles import ESCAPES, MARKUP, PID

import perfsf

MS = 10**6


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return profiles.recording(tmp_path_factory.mktemp("notebook"))


@pytest.fixture(scope="module")
def profile(path):
    return perfsf.load(path)


def test_to_pandas_has_names_as_categories(profile):
    table = profile.to_pandas()
    assert {name for name, kind in table.dtypes.items() if kind == "category"} == {
        "event", "comm", "function", "object", "file"}
    clock = table[table["event"] == "cpu-clock"]
    assert clock.groupby("function", observed=False)["value"].sum().to_dict() == {
        "token": 60 * MS, "parse": 10 * MS, MARKUP: 16 * MS, ESCAPES: 8 * MS, profiles.WIDE: 6 * MS}
    assert table["comm"].value_counts().to_dict() == {"app": 73, "=worker": 30}
    assert set(table["object"]) == {"libapp.so"} and table["time"].is_monotonic_increasing
    assert len(profile.filter(comms="nobody").to_pandas()) == len(perfsf.merge([]).to_pandas()) == 0
    counted = perfsf.load(profiles.callgrind("counted", "fn=a\n1 5\nfn=b\n1 7\n")).to_pandas()
    assert dict(zip(counted["function"], counted["value"])) == {"a": 5, "b": 7}


def test_filter_takes_what_numpy_and_pandas_give(profile):
    table = profile.to_pandas()
    workers = table[table["comm"] == "=worker"]
    for tids in (workers["tid"].iloc[0], workers["tid"].unique(), workers["tid"],
                 numpy.array([PID + 1], dtype="uint16"), [numpy.int32(PID + 1)]):
        assert profile.filter(tids=tids).event().samples == 30
    assert profile.filter(comms=workers["comm"].unique()).event().samples == 30
    span = workers["time"].min(), workers["time"].max()
    for times in span, numpy.array(span), (1.07, 1.099), "1.07,1.099", (span[0], None), [
            (span[0], 1080 * MS), "1.0805,"]:
        assert profile.filter(time=times).event().samples == 30
    with pytest.raises(ValueError, match="floats are seconds"):
        profile.filter(time=(1e12, 2e12))
    with pytest.raises(TypeError, match="a pair"):
        profile.filter(time=5)


def test_file_objects_are_read_as_their_files_are(path, profile):
    data = path.read_bytes()
    packed = io.BytesIO(gzip.compress(data))
    with open(path, "rb") as file, subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        for source in file, cat.stdout, io.BytesIO(data), gzip.open(packed):
            assert perfsf.load(source).stacks() == profile.stacks()
    assert len(list(perfsf.samples(io.BytesIO(data)))) == 103
    assert perfsf.load(io.BytesIO(data), path).event().samples == 200
    assert perfsf.load(io.StringIO("events: Ir\nfn=é\n1 5\n")).function("é")
    lua = shared("data/memprof/churn-s3m3.bin")
    assert perfsf.memprof(io.BytesIO(lua.read_bytes())) == perfsf.memprof(lua)
    with pytest.raises(perfsf.Error, match="^<file object> is not a perf recording"):
        perfsf.load(io.BytesIO(b"nonsense"))


@pytest.mark.parametrize("name", ["a.callgrind", "a.folded", "a.html", "a.pb.gz"])
def test_file_objects_get_what_a_file_does(profile, name):
    profile.export(name)
    expected = Path(name).read_bytes()
    for buffering in 0, -1:
        with open(name, "wb", buffering) as file:
            profile.export(file)
        assert Path(name).read_bytes() == expected
    text = io.StringIO()
    if name == "a.pb.gz":
        with pytest.raises(TypeError, match="binary"):
            profile.export(text, "pprof")
    else:
        profile.export(text, name[2:])
        assert text.getvalue().encode() == expected
    with pytest.raises(perfsf.Error, match="implies no format"):
        profile.export(io.BytesIO())


def test_reprs_are_short_and_say_what_matters():
    path = profiles.recording(".", [profiles.Samples(5, ["main", "x" * 3000] * 30 + ["leaf"])])
    profile = perfsf.load(path)
    sample = next(perfsf.samples(path))
    assert repr(profile).startswith("<perfsf.Profile: 'cpu-clock' 0.005 s in 5 samples")
    for item in (*profile.functions(), *profile.lines(), *profile.stacks(), sample.frame, sample,
                 *profile.callers("leaf"), *profile.diff(profile), sample.function,
                 profile.tree("leaf")):
        assert len(repr(item)) < 200 and re.search("leaf|main|xxx", repr(item)), repr(item)
    assert repr(profile.columns()["pid"]) == "<perfsf.Column: 5 entries>"
    assert len(repr(perfsf.memprof(shared("data/memprof/churn-s3m3.bin")))) < 200


def test_ipython_shows_the_flame_graph(path, profile):
    shown = python("-c", "import sys, perfsf, IPython.core.formatters as f\n"
                   "print(f.DisplayFormatter().format(perfsf.load(sys.argv[1]))[0]['text/html'])",
                   path).stdout
    profile.export("page.html")
    assert shown.count("<") == 2
    assert html.unescape(re.search('srcdoc="([^"]*)"', shown)[1]) == Path("page.html").read_text()
    assert "height: 300px" in profile.flame_graph("page-faults", height=300)._repr_html_()
    assert perfsf.merge([])._repr_html_() is None


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(5000))


def before_or_after():
    spin(0.05)


def inside():
    spin(0.3)


@pytest.mark.filterwarnings("ignore::perfsf.ProfileWarning")
def test_record_profiles_the_block_alone(unwinder):
    before_or_after()
    with perfsf.record("-e", "cpu-clock", "--unwinder", unwinder, path="kept.data") as recording:
        inside()
        with pytest.raises(perfsf.Error, match="until the with block"):
            recording.profile
    before_or_after()
    costs = {cost.function.name: cost.inclusive for cost in recording.profile.functions()}
    assert costs["inside"] == pytest.approx(300 * MS, rel=0.5) and "before_or_after" not in costs
    assert "samples" in recording.summary
    assert "inside" in perf_sf("report", "-i", "kept.data").stdout


@pytest.mark.filterwarnings("ignore::perfsf.ProfileWarning")
def test_record_follows_children_and_survives_an_exception():
    with pytest.raises(ZeroDivisionError), perfsf.record() as recording:
        child = subprocess.Popen([sys.executable, "-c", "sum(range(10**7))"])
        child.wait()
        1 / 0
    assert recording.profile.filter(pids=child.pid).event().samples > 10
    assert os.listdir() == []


def test_record_says_why_it_cannot_start():
    for words, advice in (["-o", "a"], "path="), (["sleep", 1], "not a command"):
        with pytest.raises(ValueError, match=advice):
            perfsf.record(*words)
    with pytest.raises(perfsf.Error, match="no-such-event"), perfsf.record("-e", "no-such-event"):
        pytest.fail("the block ran")


def test_the_recorder_ends_with_the_program():
    python("-c", "import os, perfsf\nwith perfsf.record(path='left.data'):\n"
           "    sum(range(10**7)); os._exit(0)")
    deadline = time.monotonic() + 60
    while perf_sf("report", "-i", "left.data", check=False).returncode:
        assert time.monotonic() < deadline
        time.sleep(0.05)
