"""perf-sf export: the command, folded stacks and pprof, and the totals of every format."""
import base64
import gzip
import json
import os
import re
import resource
import signal
from collections import Counter
from pathlib import Path

import pytest

import profiles
from harness import WORKLOADS, compiled, lacking, need_tool, perf, perf_sf, refusal, run, shared
from profiles import ESCAPES_SHOWN, MARKUP, WIDE

GO_LIBRARIES = "/usr/share/gocode"
FORMATS = ["callgrind", "folded", "html", "pprof", "speedscope"]


@pytest.fixture(scope="module")
def standard(tmp_path_factory):
    return profiles.recording(tmp_path_factory.mktemp("standard"))


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return profiles.record(tmp_path_factory.mktemp("real") / "perf.data", profiles.phases())


def export(path, kind, *options):
    return perf_sf("export", "-i", path, "--to", kind, *options, text=False).stdout


def folded(path, *options):
    lines = [line.rsplit(" ", 1) for line in export(path, "folded", *options).decode().splitlines()]
    assert len(dict(lines)) == len(lines)
    return {stack: int(weight) for stack, weight in lines}


def pprof(data, *options):
    """What Google's pprof prints for a profile."""
    if not Path(GO_LIBRARIES, "src/github.com/google/pprof").exists():
        lacking("golang-github-google-pprof-dev is not installed")
    build = (f'GO111MODULE=off GOPATH={GO_LIBRARIES} {need_tool("go")} build '
             '"$@" github.com/google/pprof')
    Path("profile.pb.gz").write_bytes(data)
    result = run(compiled("sh", "-c", build, "sh", name="pprof"), *options, "profile.pb.gz")
    assert result.stderr == ""
    return result.stdout


def page_data(page):
    packed = re.search(rb'<script id="profile"[^>]*>([^<]*)</script>', page).group(1)
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def total_of(kind, data):
    if kind == "folded":
        return sum(int(line.split()[-1]) for line in data.splitlines())
    if kind == "callgrind":
        return sum(map(int, re.findall(rb"^totals: (\d+)", data, re.M)))
    if kind == "speedscope":
        return sum(sum(thread["weights"]) for thread in json.loads(data)["profiles"])
    if kind == "html":
        page = page_data(data)
        return sum(page["metrics"][page["metric"]]["rows"]["value"])
    return sum(map(int, re.findall(r"(\d+): [\d ]+$", pprof(data, "-raw"), re.M)))


def check_totals(path, *options):
    report = perf_sf("report", "-i", path, "--json", "-g", "none", "--percentage", "relative",
                     "--no-children", "--sort", "comm", *options)
    event = next(entry for entry in json.loads(report.stdout)["events"] if entry["period"])
    options = "-e", event["event"], "--weight", "period", *options
    totals = {kind: total_of(kind, export(path, kind, *options)) for kind in FORMATS}
    assert totals == dict.fromkeys(FORMATS, event["period"])


@pytest.mark.parametrize("name", [
    "perf-data/callchain-3.8.data", "perf-data/pipe-3events-3.4.data", "perf-data/dwarf-4.18.data",
    "perf-data/group-read-formatlost-6.6.data", "callgrind/valgrind-cachesim-rust.callgrind",
    "callgrind/xdebug-2.5.callgrind", "callgrind/cachegrind-go.callgrind",
    "memprof/churn-s3m3.bin", "memprof/sysprof-p2.bin"])
def test_totals_equal_the_report_for_every_kind_of_input(name):
    check_totals(shared(f"data/{name}"))


@pytest.mark.parametrize("options", [(), ("--comms", "second"), ("--focus", "descend"),
                                     ("--time", "0%-50%")])
def test_totals_equal_the_report_under_a_selection(real, options):
    check_totals(real, *options)


def test_folded_has_each_stack_once_and_names_stay_text(standard):
    assert list(folded(standard).items()) == [
        (rf"\x3dworker;work;{MARKUP}", 16),
        (r"\x3dworker;work;" + ESCAPES_SHOWN.replace(";", r"\x3b"), 8),
        (rf"\x3dworker;work;{WIDE}", 6),
        ("app;main;parse", 10),
        ("app;main;parse;token", 40),
        ("app;main;walk;walk;walk;token", 20)]


def test_event_and_weight(standard):
    assert folded(standard, "-e", "page-faults") == {"app;main;parse": 3}
    assert folded(standard, "-e", "page-faults", "--weight", "period") == {"app;main;parse": 21}


def test_inputs_are_merged(standard):
    assert folded(standard, "-i", standard) == {k: 2 * v for k, v in folded(standard).items()}


@pytest.mark.parametrize("command", [["report"], ["export", "--to", "folded"]])
def test_a_pattern_after_one_option_gives_several_inputs(standard, command):
    assert (perf_sf(*command, "-i", standard, standard).stdout ==
            perf_sf(*command, "-i", standard, "-i", standard).stdout !=
            perf_sf(*command, "-i", standard).stdout)
    for words in [standard], ["-i", standard, "main"]:
        assert "name an input with -i" in refusal(*command, *words)


def test_folded_equals_perfs_stacks_and_to_perf_keeps_them():
    perf("record", "-q", "-N", "-e", "cpu-clock:u", "-F", "499", "--call-graph", "dwarf",
         "-o", "perf.data", profiles.phases())
    perf_sf("export", "-o", "small.data")
    ours = {"steady", "changing", "descend", "main", "second_thread"}

    def from_perf(path):
        blocks = perf("script", "-i", path, "--no-inline", "-F", "ip,sym").stdout.split("\n\n")
        return Counter(tuple(word for word in reversed(block.split()) if word in ours)
                       for block in blocks if block.strip())

    stacks = Counter()
    for stack, count in folded("perf.data", "--no-inline").items():
        stacks[tuple(name for name in stack.split(";") if name in ours)] += count
    assert stacks == from_perf("small.data")
    assert stacks["main", "steady"] > 10
    assert os.stat("small.data").st_mode & 0o777 == 0o600


def test_stacks_of_a_callgrind_file_are_estimated_and_say_so():
    profiles.callgrind("in", "fn=main\n1 10\ncfn=leaf\ncalls=2 5\n2 30\nfn=leaf\n5 30\n")
    result = perf_sf("export", "-i", "in", "--to", "folded")
    assert result.stdout == "main 10\nmain;leaf 30\n"
    assert "estimated" in result.stderr


@pytest.mark.parametrize("kind", FORMATS)
def test_output_is_the_same_at_any_thread_count(real, kind):
    assert export(real, kind, "--jobs", "1") == export(real, kind, "--jobs", "3")


@pytest.mark.parametrize("kind", FORMATS)
def test_no_name_reaches_the_output_as_a_control_character(standard, kind):
    data = export(standard, kind)
    if kind == "pprof":
        assert ESCAPES_SHOWN in pprof(data, "-top")
    else:
        assert not re.search("[\x00-\x08\x0b-\x1f]", data.decode())


@pytest.mark.parametrize("kind", FORMATS)
def test_an_empty_selection_is_an_empty_export(standard, kind):
    assert total_of(kind, export(standard, kind, "--comms", "nobody")) == 0


def test_pprof_has_types_labels_and_every_event(standard):
    data = export(standard, "pprof")
    raw = pprof(data, "-raw")
    assert gzip.decompress(data)
    assert "PeriodType: cpu nanoseconds\nPeriod: 1000000\n" in raw
    assert ("samples/count cpu/nanoseconds[dflt] page_faults_samples/count page_faults/count"
            in raw)
    assert re.search(r"10\s+10000000\s+3\s+21: \d+ \d+ \n\s+pid:\[100\] thread:\[app\] tid:\[100\]",
                     raw)
    top = pprof(data, "-top", "-sample_index=samples", "-tagfocus=thread=app")
    rows = re.findall(r"^\s+(\d+)\s+\S+%\s+\S+%\s+(\d+)\s+\S+%\s+(.*)", top, re.M)
    assert rows == [("60", "60", "token"), ("10", "50", "parse"), ("0", "70", "main"),
                    ("0", "20", "walk")]


def test_pprof_is_dated_by_its_input():
    path = profiles.recording(".")
    os.utime(path, (0, 1700000000))
    assert re.search(r"Time: 2023-11-1\d \d\d:\d\d:19.898", pprof(export(path, "pprof"), "-raw"))


def test_pprof_has_build_ids_lines_and_inlined_functions(real):
    data = export(real, "pprof")
    raw = pprof(data, "-raw")
    notes = run(need_tool("readelf"), "-n", profiles.phases()).stdout
    build_id = re.search(r"Build ID: (\w+)", notes).group(1)
    source = (WORKLOADS / "phases.c").read_text()
    hot_line = source[:source.index("the hot line")].count("\n") + 1
    assert re.search(rf"Mappings\n1: \S+ {profiles.phases()} {build_id} ", raw)
    assert re.search(r"M=1 kernel_of_steady \S+phases.c:\d+ .*\n\s+steady \S+phases.c:\d+", raw)
    assert re.search(rf"changing \S+phases.c:{hot_line}\n", pprof(data, "-top", "-lines"))


@pytest.mark.parametrize("name, kind", [
    ("a.html", "html"), ("a.folded", "folded"), ("a.pb.gz", "pprof"), ("a.pprof", "pprof"),
    ("a.speedscope.json", "speedscope"), ("callgrind.out.12", "callgrind"),
    ("callgrind.out.html", "html")])
def test_the_name_decides_the_format(standard, name, kind):
    perf_sf("export", "-i", standard, "-o", name)
    assert Path(name).read_bytes() == export(standard, kind)


@pytest.mark.parametrize("options, complaint", [
    ((), "--to"), (("-o", "a.txt"), "implies no format"), (("--to", "svg"), "speedscope, perf"),
    (("-o", "a.html", "--weight", "x"), "'samples' or 'period'"),
    (("-o", "a.html", "-e", "cycles"), "cpu-clock"),
    (("-o", "a.html", "--separate-threads"), "only callgrind"),
    (("-o", "a.data", "-e", "cpu-clock"), "--event"),
    (("-o", "absent/a.html"), "cannot write absent/a.html"),
    (("--to", "html", "-o", "/dev/full"), "No space left")])
def test_a_bad_request_is_refused_and_leaves_no_file(standard, options, complaint):
    assert complaint in refusal("export", "-i", standard, *options)
    assert not os.listdir()


@pytest.mark.parametrize("kind", [*FORMATS, "perf"])
def test_the_input_is_never_overwritten(standard, kind):
    before = standard.read_bytes()
    os.symlink(standard, "alias")
    assert "also an input" in refusal("export", "-i", standard, "--to", kind, "-o", "alias")
    assert standard.read_bytes() == before


@pytest.mark.parametrize("kind", [*FORMATS, "perf"])
def test_a_failed_write_keeps_the_previous_file(standard, kind):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    Path("out").write_text("previous")
    assert "File too large" in refusal("export", "-i", standard, "--to", kind, "-o", "out",
                                       preexec_fn=limit_files)
    assert os.listdir() == ["out"] and Path("out").read_text() == "previous"


def test_speedscope_keeps_each_threads_samples_in_time_order():
    order = [("b", "app"), ("x", "other"), ("a", "app"), ("a", "app"), ("b", "app")]
    path = profiles.recording(".", [profiles.Samples(1, ["main", name], thread)
                                    for name, thread in order])
    document = json.loads(export(path, "speedscope", "--weight", "samples"))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    assert [[(names[outer], names[inner], weight)
             for (outer, inner), weight in zip(thread["samples"], thread["weights"])]
            for thread in document["profiles"]] == [
        [("main", "b", 1), ("main", "a", 2), ("main", "b", 1)], [("main", "x", 1)]]
