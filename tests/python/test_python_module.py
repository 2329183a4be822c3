"""The perfsf module, against the commands and against perf."""
import gc
import json
import os
import pickle
import random
import re
import shutil
import sqlite3
import sys
import threading
from collections import Counter
from pathlib import Path

import numpy
import pandas
import pytest

import perfdata
from harness import DATA, ROOT, compiled, perf, perf_sf, python, shared
import perfsf

pytestmark = pytest.mark.filterwarnings("ignore::perfsf.ProfileWarning")
SCRIPTS = ROOT / "scripts/python"
CALLGRIND = """events: Ir
fl=a.c
fn=main
1 20
cfn=work
calls=3 10
2 400
fn=work
10 400
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("module") / "perf.data"
    program = compiled("gcc", "-O2", "-g", "-fno-builtin", "traps.c", name="traps")
    perf_sf("record", "-e", "cpu-clock:u", "-o", path, "--", program, "recursive")
    return path


@pytest.fixture(scope="module")
def profile(recording):
    return perfsf.load(recording)


def folded(profile):
    profile.export("out.folded", "folded")
    return Path("out.folded").read_text()


def test_samples_equal_those_of_perf(recording):
    text = perf("script", "-i", recording, "--ns", "--no-inline", "-F", "tid,time,period,ip,sym")
    theirs = [block.split() for block in text.stdout.split("\n\n") if block.strip()]
    ours = list(perfsf.samples(recording, inline=False))
    assert len(ours) == len(theirs) > 20
    for sample, (tid, time, period, *frames) in zip(ours, theirs):
        assert (sample.tid, sample.period) == (int(tid), int(period))
        assert sample.time == int(re.sub(r"\D", "", time))
        assert len(sample.stack) == len(frames) // 2
        if sample.function.object == "traps" and frames[1] != "[unknown]":
            assert sample.function.name == frames[1]


def test_costs_equal_a_count_over_the_samples(recording, profile):
    own, inclusive, lines = Counter(), Counter(), Counter()
    for sample in perfsf.samples(recording):
        own[sample.function] += sample.period
        lines[sample.frame.file, sample.frame.line] += sample.period
        inclusive.update(dict.fromkeys((frame.function for frame in sample.stack), sample.period))
    costs = [cost for cost in profile.functions() if cost.function.name != "[truncated]"]
    assert {cost.function: cost.self for cost in costs if cost.self} == own
    assert {cost.function: cost.inclusive for cost in costs} == inclusive
    by_line = Counter()
    for cost in profile.lines():
        by_line[cost.file, cost.line] += cost.self
    assert +by_line == lines


def test_stacks_and_trees_hold_the_total(profile):
    def below(node):
        assert node.value == node.self + sum(child.value for child in node.children)
        return node.self + sum(map(below, node.children))

    total = profile.event().total
    assert sum(stack.value for stack in profile.stacks()) == total
    assert below(profile.tree()) == below(profile.tree(bottom_up=True)) == total
    names = [frame.function.name for frame in profile.stacks()[0].frames]
    assert names[names.index("spin"):][:8] == ["spin"] + ["recurse"] * 6 + ["main"]


def test_export_equals_the_command(recording, profile):
    assert folded(profile) == perf_sf("export", "-i", recording, "--to", "folded", "-o", "-").stdout
    with pytest.raises(perfsf.Error, match="also an input"):
        profile.export(recording, "folded")


def test_a_callgrind_file_has_counted_calls_and_estimated_stacks():
    Path("in.callgrind").write_text(CALLGRIND)
    profile = pickle.loads(pickle.dumps(perfsf.load("in.callgrind")))
    assert not profile.has_stacks
    assert [(cost.function.name, cost.self, cost.inclusive, cost.calls)
            for cost in profile.functions()] == [("main", 20, 420, 0), ("work", 400, 400, 3)]
    assert profile.callers("work")[0][2:] == (400, 400, 3)
    assert sorted(profile.columns()["value"]) == [20, 400]
    assert folded(profile.filter(focus="work")) == "main;work 400\n"


def test_memprof_locations_have_ids():
    tables = perfsf.memprof(shared("data/memprof/realloc-s3m3.bin"))
    rows = tables.allocations + tables.reallocations + tables.deallocations
    upstream = shared("data/memprof/realloc-s3m3.txt").read_text()
    for row in rows:
        assert f"{row.location.name}: {row.events} events\t+{row.added}B" in upstream
        assert row.location.id.startswith(row.location.source)
    assert {holder.name: holder.bytes for holder in tables.heap}["@realloc.lua:7"] == 65544


def test_tracepoint_fields_equal_those_of_perf():
    path = shared("data/perf-data/zstd-dwarf-sched-5.18.data")
    ours = [(sample.fields["prev_comm"], str(sample.fields["next_pid"]))
            for sample in perfsf.samples(path) if sample.event == "sched:sched_switch"]
    text = perf("script", "-i", path, "-G").stdout
    assert ours == re.findall(r"prev_comm=(.*) prev_pid.* next_pid=(\d+)", text) != []


def test_filters_split_a_profile_and_merging_joins_it(profile):
    inside, outside = profile.filter(focus="^square$"), profile.filter(ignore="^square$")
    assert 0 < inside.event().total <= profile.event().total
    assert len(inside.columns()["time"]) == inside.event().samples
    assert folded(perfsf.merge(iter([outside, inside]))) == folded(profile)
    assert profile.filter(comms=["other"]).event().total == 0
    assert profile.filter(pids=profile.stacks()[0].pid).event() == profile.event()


def test_diff_finds_the_change(profile):
    first = profile.diff(perfsf.merge([profile] * 4))[0]
    assert first.after == 4 * first.before and first.change == 3 * first.before
    assert not first.noise


def test_columns_are_shared_with_numpy_and_pandas(recording, profile):
    columns = profile.columns()
    times = numpy.asarray(columns["time"])
    assert times.dtype == numpy.int64 and not times.flags.owndata and not times.flags.writeable
    assert list(times) == [sample.time for sample in perfsf.samples(recording)]
    assert pandas.DataFrame(columns)["value"].sum() == profile.event().total


def test_a_pickle_gives_the_same_answers(profile):
    copy = pickle.loads(pickle.dumps(profile))
    for answer in (perfsf.Profile.functions, perfsf.Profile.lines, perfsf.Profile.stacks, folded):
        assert answer(copy) == answer(profile)
    assert (copy.properties, copy.notes) == (profile.properties, profile.notes)
    assert list(copy.columns()["time"]) == list(profile.columns()["time"])
    assert pickle.loads(pickle.dumps(profile.functions())) == profile.functions()


def test_a_pickle_of_version_1_still_opens():
    profile = pickle.loads((DATA / "profile-v1.pickle").read_bytes())
    assert folded(profile) == "main 20\nmain;work 400\n"


def test_a_damaged_pickle_is_refused_or_harmless(profile):
    restore, (state,) = profile.__reduce__()
    generator, refused = random.Random(1), 0
    for _ in range(300):
        damaged = bytearray(state)
        for _ in range(3):
            damaged[generator.randrange(len(damaged))] = generator.choice((0, 1, 2, 127, 255))
        try:
            copy = restore(bytes(damaged))
            copy.stacks(), copy.lines(), copy.tree().children, copy.columns(), copy.filter()
        except perfsf.Error:
            refused += 1
    assert 0 < refused < 300


def test_objects_outlive_their_source(recording):
    shutil.copy(recording, "gone.data")
    node = perfsf.load("gone.data").tree("main").children[0]
    view = memoryview(perfsf.load("gone.data").columns()["value"])
    samples = list(perfsf.samples("gone.data"))
    os.truncate("gone.data", 0)
    gc.collect()
    assert node.children[0].function.name == "recurse"
    assert sum(view) == sum(sample.period for sample in samples)
    assert "spin" in {sample.function.name for sample in samples}


def test_a_file_may_shrink_under_a_stream():
    recording = perfdata.Recording()
    for time in range(1, 5000):
        recording.sample(time, 1, [time])
    stream = perfsf.samples(recording.save())
    next(stream)
    os.truncate("perf.data", 0)
    with pytest.warns(perfsf.ProfileWarning, match="damaged"):
        assert len(list(stream)) < 4998


def test_other_threads_run_during_a_load(recording):
    """The load can finish only if this thread gets to write."""
    os.mkfifo("pipe")
    loaded = []
    thread = threading.Thread(target=lambda: loaded.append(perfsf.load("pipe")))
    thread.start()
    Path("pipe").write_bytes(recording.read_bytes())
    thread.join()
    assert loaded[0].event().samples > 0


@pytest.mark.parametrize("error, call", [
    (FileNotFoundError, lambda profile: perfsf.load("absent")),
    (IsADirectoryError, lambda profile: perfsf.samples(".")),
    (perfsf.Error, lambda profile: perfsf.load(sys.executable)),
    (perfsf.Error, lambda profile: perfsf.memprof(sys.executable)),
    (perfsf.Error, lambda profile: perfsf.merge([]).functions()),
    (perfsf.Error, lambda profile: profile.functions("no-such-event")),
    (perfsf.Error, lambda profile: profile.callers("no_such_function")),
    (perfsf.Error, lambda profile: profile.tree(profile.function("main")._replace(line=-1))),
    (perfsf.Error, lambda profile: profile.filter(focus="(")),
    (perfsf.Error, lambda profile: profile.export("x", "no-such-format")),
    (IndexError, lambda profile: profile.stack(10**6)),
    (IndexError, lambda profile: profile.columns()["time"][10**6]),
    (ValueError, lambda profile: profile.filter(pids=[])),
    (ValueError, lambda profile: perfsf.load(jobs=-1)),
    (TypeError, lambda profile: profile.filter(comms=[1])),
    (TypeError, lambda profile: profile.callers(())),
    (TypeError, lambda profile: profile.diff(None)),
    (TypeError, lambda profile: perfsf.merge([profile, 1])),
    (TypeError, lambda profile: perfsf.load(colour=True)),
    *((TypeError, lambda profile, name=name: getattr(perfsf, name)())
      for name in ("Profile", "Sample", "SampleStream", "Node", "Column")),
])
def test_misuse_raises(profile, error, call):
    with pytest.raises(error):
        call(profile)


def test_no_references_leak(recording, profile):
    def exercise():
        copy = pickle.loads(pickle.dumps(profile)).filter(objects=["traps"], pids=range(10**7)[:3])
        perfsf.merge([copy, profile]).diff(profile)
        profile.functions(), profile.lines(), profile.stacks(), profile.callers("spin")
        profile.tree("main").children, profile.notes, profile.properties, repr(profile)
        numpy.asarray(profile.columns()["time"]), profile.function_table
        sample = next(perfsf.samples(recording, symfs=Path("/none"), inline=False, lines=False))
        sample.stack, sample.frame, sample.comm, sample.fields, sample.cut
        try:
            profile.callers("absent")
        except perfsf.Error:
            pass

    def census():
        for _ in range(40):
            exercise()
        gc.collect()
        # It keeps the names of recent lookups alive, in slots that depend on their addresses.
        sys._clear_type_cache()
        watched = (profile, profile.function("main"), perfsf.Profile, perfsf.Sample, perfsf.Error)
        return sys.getallocatedblocks(), [sys.getrefcount(item) for item in watched]

    census()
    (blocks, references), (later_blocks, later_references) = census(), census()
    assert later_references == references
    assert later_blocks - blocks < 40


def test_the_stubs_match_the_module_and_all_is_documented():
    os.mkdir("stubs")
    shutil.copy(ROOT / "util/python/module/perfsf.pyi", "stubs")
    Path("mypy.ini").write_text("[mypy]\nmypy_path = stubs\n")
    python("-m", "mypy.stubtest", "--mypy-config-file", "mypy.ini", "perfsf")
    for name, item in vars(perfsf).items():
        members = vars(item).items() if isinstance(item, type) else ()
        for label, member in [(name, item), *members]:
            assert label.startswith("_") or member.__doc__, label


def test_the_tutorial_runs(recording):
    shutil.copy(recording, "perf.data")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "Documentation/python.md").read_text(),
                          re.S)
    assert len(examples) == 6
    assert "traps.c" in python("-c", "\n".join(examples)).stdout


class TestShippedScripts:
    def test_hot_lines(self, recording):
        assert re.search(r"%  (spin|square)  \S*traps\.c:\d+",
                         perf_sf("script", "-i", recording, "hot-lines", "-n", 1).stdout)

    def test_callers(self, recording):
        text = python(SCRIPTS / "callers.py", "-i", recording, "spin").stdout
        assert re.search(r"Callers:\n +[\d.]+%  recurse  \(traps\)\nCallees:\n.*square", text)

    def test_sqlite(self, recording, profile):
        python(SCRIPTS / "to-sqlite.py", "-i", recording, "out.db")
        query = ("SELECT sum(value) FROM samples JOIN frames USING (stack) "
                 "JOIN functions ON frames.function = functions.id WHERE name = 'main'")
        assert sqlite3.connect("out.db").execute(query).fetchone()[0] == profile.tree("main").value

    @pytest.mark.parametrize("arguments, status", [
        (["main=100%", "spin=1e12"], 0), (["main=100%", "spin=20%"], 1), (["spin=1000"], 1),
        (["--self", "main=20%"], 0), (["misspelt=20%"], 2),
    ])
    def test_gate(self, recording, arguments, status):
        result = python(SCRIPTS / "gate.py", "-i", recording, *arguments, check=False)
        assert (result.returncode, "OVER" in result.stdout) == (status, status == 1)

    def test_fleet_on_two_workers(self):
        """The same build under many paths is one object."""
        paths = []
        for number in range(200):
            recording = perfdata.Recording()
            build_id = recording.pack("B3x20sII", 20, bytes([1 + number % 2] * 20), 5, 2)
            body = recording.pack("IIQQQ", 1, 1, number + 1 << 16, 0x1000, 0) + build_id
            recording.add_with_id(perfdata.MMAP2, body + perfdata.padded(f"/no/host{number:03}"), 1,
                                  1, perfdata.USER | 1 << 14)
            recording.sample(2, 1, [(number + 1 << 16) + 16], period=1 + number % 2 * 2)
            paths.append(recording.save(f"{number}.data"))
        result = python(SCRIPTS / "fleet.py", "--workers", 2, "-o", "sum.speedscope.json", *paths,
                        "absent.data", check=False)
        assert result.stdout.splitlines() == [
            "200 recordings, 200 samples",
            " 75.00%  0x0000000000000010  (host001 020202020202)",
            " 25.00%  0x0000000000000010  (host000 010101010101)",
        ]
        assert result.returncode == 1 and "absent.data: No such file" in result.stderr
        assert json.loads(Path("sum.speedscope.json").read_text())["profiles"]


def test_the_gaps_of_every_input_are_told():
    for name, count in ("a", 7), ("b", 9):
        recording = perfdata.Recording()
        recording.sample(10, 100, [0x1000])
        recording.add(65, recording.pack("Q64s", count, b"perf-sf lost switches"))
        recording.save(name)
    stream = perfsf.samples("a")
    assert len(list(stream)) == 1
    (alone,) = stream.notes
    assert alone.startswith("7 records of context switches were lost")
    assert alone in perfsf.merge([perfsf.load("a")]).notes
    assert (f"{alone} (this is said of one input, and others have such a gap too)"
            in perfsf.load("a", "b", "b").notes)
