"""Reading perf.data in every form, against perf and against what was written."""
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import perfdata
from harness import DATA, PERF_SF, WORKLOADS, compiled, perf, perf_sf, refusal, run, shared
from perfdata import Recording

# From the files' own README; perf 6.1 refuses the last three.
PUBLIC_FILES = {
    "lbr-4.14": 13, "lbr-callchain-3.8": 1856, "lbr-hwindex-arm64-5.15": 5, "lbr-large-4.13": 3740,
    "lbr-callstack-5.4": 29, "callchain-3.8": 1768, "group-4.14": 13, "lost-samples-4.4": 191,
    "i686-3.4": 703, "armv7-3.4": 3893, "hybrid-5.15": 7, "mem-weight-5.17": 14, "remmap-3.4": 198,
    "pipe-3events-3.4": 4275, "pipe-group-6.8": 21, "dwarf-4.18": 45, "zstd-dwarf-sched-5.18": 242,
    "tracepoint-uprobe-4.9": 1, "simpleperf-read": 12, "simpleperf-dwarf-arm64": 8,
    "group-read-formatlost-6.6": 34, "zstd2-6.16": 7, "zstd2-pipe-dwarf-6.16": 547,
}
FIELDS = "comm,pid,tid,cpu,time,period,event,ip,dso"


def sample_count(*arguments, **options):
    text = perf_sf("report", "--stats", *arguments, **options).stdout
    return int(re.search(r"SAMPLE events:\s+(\d+)", text).group(1))


def samples(path="perf.data", fields=FIELDS, tool=perf_sf, **options):
    """Each sample as a list of words."""
    text = tool("script", "-i", path, "--ns", "-F", fields, **options).stdout
    return [block.split() for block in text.split("\n\n") if block.strip()]


def object_totals(tool, path):
    text = tool("report", "-i", path, "--stdio", "--no-children", "-g", "none", "--sort", "dso",
                "-n", "--show-total-period", "--no-group",
                "--no-branch-stack", "--percent-limit", "0").stdout
    rows = re.findall(r"^\s+[\d.]+%\s+(\d+)\s+(\d+)\s+(\S.*?)\s*$", text, re.M)
    return Counter((name, int(count), int(period)) for count, period, name in rows)


def two_processes(**options):
    recording = Recording(events=(perfdata.CPU_CLOCK, perfdata.PAGE_FAULTS), **options)
    for pid, name in ((10, "first"), (20, "second")):
        recording.comm(pid, pid, name)
        recording.mmap(pid + 1, pid, pid << 16, 0x4000, f"/no/such/lib{name}.so")
    for n in range(60):
        pid = 10 + n % 2 * 10
        recording.sample(100 + n, pid, [(pid << 16) + 16 * k + n for k in range(1, 4)],
                         period=n + 1, event=1 + n % 3 // 2, cpu=n % 4)
    return recording


@pytest.fixture
def expected():
    """What perf makes of the plainest form."""
    result = samples(two_processes().save("plain.data"), tool=perf)
    assert len(result) == 60
    return result


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_public_file_has_its_sample_count(name):
    path = shared(f"data/perf-data/{name}.data")
    assert sample_count("-i", path) == PUBLIC_FILES[name]
    assert "damaged" not in perf_sf("report", "--stdio", "-i", path).stderr


@pytest.mark.parametrize("name", list(PUBLIC_FILES)[:-3])
def test_public_file_has_the_object_totals_of_perf(name):
    path = shared(f"data/perf-data/{name}.data")
    theirs = object_totals(perf, path)
    assert theirs and object_totals(perf_sf, path) == theirs


@pytest.mark.parametrize("name", ["pipe-3events-3.4", "zstd2-pipe-dwarf-6.16", "group-4.14"])
def test_public_file_through_a_pipe(name):
    with subprocess.Popen(["cat", shared(f"data/perf-data/{name}.data")],
                          stdout=subprocess.PIPE) as cat:
        assert sample_count("-i", "-", stdin=cat.stdout) == PUBLIC_FILES[name]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("attr_size", [64, 128, 144, 512])
@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_byte_order_attr_size_and_form_change_nothing(expected, order, attr_size, form):
    Path("perf.data").write_bytes(form(two_processes(order=order, attr_size=attr_size)))
    assert samples() == expected


def test_perf_agrees_that_the_big_endian_file_is_the_same(expected):
    assert samples(two_processes(order=">").save(), tool=perf) == expected


@pytest.mark.parametrize("kind", [perfdata.COMPRESSED, perfdata.COMPRESSED2])
@pytest.mark.parametrize("order", "<>")
def test_records_may_span_compressed_records(expected, kind, order):
    recording = two_processes(order=order)
    recording.compress(kind, piece=37)
    assert samples(recording.save()) == expected


def test_unknown_records_and_features_are_skipped(expected):
    recording = two_processes()
    recording.records[10:10] = [recording.record(kind, b"unknown!" * 5) for kind in (40, 99, 70000)]
    recording.features.update({45: b"new", 200: b"newer"})
    assert samples(recording.save()) == expected
    assert perf_sf("script").stderr == ""


def test_records_are_put_in_time_order_across_rounds(expected):
    recording = two_processes()
    end_of_round = [recording.record(perfdata.FINISHED_ROUND, b"")]
    records = recording.records
    recording.records = (records[4:30:2] + end_of_round + records[:4] + records[5:30:2] +
                         records[:29:-1] + end_of_round)
    assert samples(recording.save()) == expected


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
@pytest.mark.parametrize("into_record", [3, 8, 50])
def test_a_cut_file_gives_its_complete_samples(expected, form, into_record):
    recording = two_processes()
    whole = form(recording)
    Path("perf.data").write_bytes(whole[:whole.index(recording.records[44]) + into_record])
    assert samples() == expected[:40]
    assert "cut short" in perf_sf("report", "--stdio").stderr


def test_a_killed_perf_leaves_a_readable_file():
    """perf writes the size of the data last."""
    perf("record", "-N", "-e", "cpu-clock", "-F", 5000, "-o", "perf.data", "--", "/usr/bin/python3",
         "-c", "pass")
    count, data = sample_count(), bytearray(Path("perf.data").read_bytes())
    end = sum(int.from_bytes(data[at:at + 8], "little") for at in (40, 48))
    data[48:56] = bytes(8)
    Path("perf.data").write_bytes(data[:end])
    assert sample_count() == count > 0
    assert "did not finish" in perf_sf("report", "--stdio").stderr


def test_damage_in_the_data_is_located(expected):
    recording = two_processes()
    offset = recording.as_file().index(recording.records[24])
    recording.records[24] = bytes(len(recording.records[24]))
    assert samples(recording.save()) == expected[:20]
    assert f"damaged at byte {offset}" in perf_sf("script").stderr


def test_a_sample_that_overruns_its_record_is_left_out(expected):
    recording = two_processes()
    bad = bytearray(recording.records[4])
    bad[56:64] = (2**61).to_bytes(8, "little")
    recording.records[4] = bytes(bad)
    assert samples(recording.save()) == expected[1:]
    assert "damaged records" in perf_sf("script").stderr


@pytest.mark.parametrize("command", ["report", "script"])
@pytest.mark.parametrize("content, cause", [
    (None, "No such file"),
    (b"", "is empty"),
    (b"\x7fELF" + bytes(200), "is not a perf recording"),
    (two_processes().as_file()[:60], "header is cut short"),
    (b"PERFILE2" + b"\x68" + bytes(200), "header is damaged"),
    (b"PERFILE2" + b"\x10" + bytes(7), "no events"),
], ids=["missing", "empty", "foreign", "cut", "damaged", "no-events"])
def test_an_unusable_file_gets_one_line(command, content, cause):
    if content is not None:
        Path("perf.data").write_bytes(content)
    assert cause in refusal(command)


def test_a_later_chain_format_is_refused():
    recording = two_processes()
    marker = recording.pack("Q", 3) + b"perf-sf call chains".ljust(64, b"\0")
    recording.records.insert(0, recording.record(perfdata.EVENT_TYPE, marker))
    assert "newer perf-sf" in refusal("report", "-i", recording.save())


def test_a_decompression_bomb_is_refused():
    recording = Recording()
    recording.records = [recording.record(99, bytes(65520))] * 2000
    recording.compress(perfdata.COMPRESSED, piece=60000)
    assert "expands more than" in refusal("report", "-i", recording.save())


def test_mappings_follow_fork_exec_and_replacement():
    recording = Recording()
    recording.comm(1, 10, "parent")
    recording.mmap(2, 10, 0x10000, 0x4000, "/no/old")
    recording.fork(3, 11, parent=10)
    recording.fork(4, 10, parent=10, tid=12)
    recording.mmap(5, 10, 0x11000, 0x1000, "/no/new")
    recording.sample(6, 10, [0x10010, 0x11010, 0x12010], tid=12)
    recording.sample(7, 11, [0x11010])
    recording.comm(8, 11, "child", is_exec=True)
    recording.sample(9, 11, [0x11010])
    recording.exit(10, 11)
    recording.fork(11, 11, parent=10)
    recording.sample(12, 11, [0x11010])
    assert samples(recording.save(), "comm,ip,dso") == [
        ["parent", "10", "(/no/old)", "10", "(/no/new)", "2010", "(/no/old)"],
        ["parent", "1010", "(/no/old)"],
        ["child", "11010", "([unknown])"],
        ["parent", "10", "(/no/new)"],
    ]


@pytest.mark.parametrize("order", "<>")
def test_deferred_chains_join_their_samples(order):
    recording = Recording(order)
    kernel = 0xffffffff81000000
    for pid in (10, 20):
        recording.mmap(1, pid, 0x10000, 0x4000, "/no/program")
    for time, pid, cookie in ((2, 10, 7), (3, 20, 7), (4, 10, 7), (6, 10, 8)):
        recording.sample(time, pid, [kernel + time, perfdata.CONTEXT_DEFERRED, cookie],
                         context=perfdata.KERNEL)
    recording.deferred(5, 10, 7, [0x10011, 0x10012])
    recording.deferred(7, 20, 7, [0x10021])
    assert sorted(samples(recording.save(), "ip")) == [
        ["ffffffff81000002", "11", "12"], ["ffffffff81000003", "21"],
        ["ffffffff81000004", "11", "12"], ["ffffffff81000006"],
    ]
    assert perf_sf("export", "--to", "folded", "-o", "-").stdout.count("[truncated]") == 1


def test_a_deferred_chain_may_come_before_its_sample():
    recording = Recording()
    recording.mmap(1, 10, 0x10000, 0x4000, "/no/program")
    recording.deferred(2, 10, 7, [0x10011, 0x10012])
    for time, cookie in (3, 7), (4, 7), (5, 8):
        recording.sample(time, 10, [0xffffffff81000000 + time, perfdata.CONTEXT_DEFERRED, cookie],
                         context=perfdata.KERNEL)
    assert samples(recording.save(), "ip") == [
        ["ffffffff81000003", "11", "12"], ["ffffffff81000004", "11", "12"], ["ffffffff81000005"]]


def test_leader_sampling_gives_each_counter_its_movement():
    perf("record", "-N", "-e", "{cpu-clock,page-faults}:S", "-c", 200000, "-o", "perf.data", "--",
         "/usr/bin/python3", "-c", "pass")
    ours, theirs = (tool("script", "-F", "time,event,period").stdout for tool in (perf_sf, perf))
    assert "page-faults" in theirs and ours.split() == theirs.split()


def test_time_slices_hold_each_sample_once(expected):
    two_processes().save()
    slices = [perf_sf("script", "--ns", "-F", "time", "--time", f"25%/{n}").stdout.split()
              for n in range(1, 5)]
    assert [len(part) for part in slices] == [15] * 4
    assert sum(slices, []) == perf_sf("script", "--ns", "-F", "time").stdout.split()


class TestRewriting:
    @pytest.fixture(scope="class")
    def copies(self, tmp_path_factory):
        path = tmp_path_factory.mktemp("rewrite") / "copies.data"
        program = compiled("g++", "-O2", "-g", "-pthread", WORKLOADS / "mt_inline.cpp",
                           name="mt_inline")
        perf("record", "-N", "-e", "cpu-clock", "-F", 2000, "--call-graph", "dwarf", "-o", path,
             "--", program, 4)
        return path

    @staticmethod
    def chains(tool, path):
        return tool("script", "-i", path, "--no-inline", "-F", "tid,time,ip,dso").stdout

    def test_perf_reads_the_same_chains_from_a_much_smaller_file(self, copies):
        perf_sf("export", "-i", copies, "--to", "perf", "-o", "chains.data")
        assert self.chains(perf, "chains.data") == self.chains(perf_sf, copies)
        # The header's features are copied, and can outweigh the samples of so short a run.
        before, after = (int.from_bytes(Path(path).read_bytes()[48:56], "little")
                         for path in (copies, "chains.data"))
        assert after * 20 < before

    def test_the_report_is_unchanged_even_after_a_second_rewrite(self, copies):
        perf_sf("export", "-i", copies, "--to", "perf", "-o", "once.data")
        run("sh", "-c", f"{PERF_SF} export -i once.data --to perf -o - | cat >twice.data")
        for view in (["export", "--to", "folded", "-o", "-"], ["report", "--unwind-stats"]):
            assert perf_sf(*view, "-i", "twice.data").stdout == perf_sf(*view, "-i", copies).stdout


def test_an_archive_of_version_1_still_opens_with_its_names():
    folded = perf_sf("export", "-i", DATA / "archive-1.tar", "--to", "folded").stdout
    assert folded == "app;main 1\napp;main;parse 3\n"
