"""The text of perf-sf script, mostly against perf's."""
import re
import signal
import struct
import subprocess
from pathlib import Path

import pytest

import perfdata
from harness import PERF_SF, compiled, perf, perf_sf, refusal, shared
from scripting import assert_same_as_perf, both, spinning

OTHER_RECORDS = [f"--show-{kind}-events" for kind in
                 ("task", "mmap", "switch", "namespace", "cgroup", "lost", "bpf", "text-poke")]
# Where perf and perf-sf must agree on every name: libc has aliases, and the kernel may be hidden.
OWN_CODE = "--dsos", "spin-inlined"


def record_with_perf(directory, *options):
    path = directory / "perf.data"
    perf("record", "-N", "-o", path, "-F", 1500, *options, "--", spinning())
    return path


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    options = ("-e cpu-clock,page-faults/period=9/ -d --sample-cpu --switch-events -k mono -W "
               "--user-regs --intr-regs=ip,sp --data-page-size --code-page-size")
    return record_with_perf(tmp_path_factory.mktemp("flat"), *options.split())


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    return record_with_perf(tmp_path_factory.mktemp("copied"), "-e", "cpu-clock:u", "--call-graph",
                            "dwarf,2048")


@pytest.fixture(scope="module")
def unwound(tmp_path_factory):
    path = tmp_path_factory.mktemp("unwound") / "perf.data"
    perf_sf("record", "-o", path, "-e", "cpu-clock:u", "--", spinning())
    return path


@pytest.mark.parametrize("options", [
    "", "--ns", "--reltime", "--deltatime --ns", "-L", "-F +pid", "-F -period,-symoff", "-F pid,ip",
    "-F sw:comm,tod,misc,event", "-F +flags,+weight,+data_src", "-F ip,addr,uregs,iregs",
    "-F +data_page_size,+code_page_size", "-F +srcline,+srccode,+insn,+insnlen -S spin",
    "-F +srcline --full-source-path -S spin", "-c spin-inlined", "--time 10%/2,10%/5"])
def test_samples_without_chains(flat, options):
    assert_same_as_perf(flat, *OWN_CODE, *options.split())


def test_other_records(flat):
    assert_same_as_perf(flat, "-F", "comm,pid,tid,cpu,time,misc,event", *OTHER_RECORDS)


@pytest.mark.parametrize("options", ["", "--no-inline", "-F +srcline", "-F ip,dso", "-G"])
def test_chains_of_stack_copies(copied, options):
    assert_same_as_perf(copied, "-S", "spin", "--stop-bt", "main", *options.split())


@pytest.mark.parametrize("options", ["--stop-bt main", "--max-stack 3"])
def test_chains_that_were_unwound_while_recording(unwound, options):
    assert_same_as_perf(unwound, "-S", "spin", "--no-inline", *options.split())


def stacks(*arguments):
    text = perf_sf("script", "-F", "ip,sym", *arguments).stdout
    return [re.findall(r"\t +\w+ (.*)", stack) for stack in text.split("\n\n") if stack.strip()]


def test_inlined_frames_do_not_count_towards_the_depth(unwound):
    found = stacks("-i", unwound, "-S", "spin", "--max-stack", 2)
    assert ["step (inlined)", "spin", "descend"] in found
    assert {sum("(inlined)" not in name for name in stack) for stack in found} == {2}


def test_focus_and_ignore_divide_the_samples(unwound):
    focused, rest = (stacks("-i", unwound, option, "^step$") for option in ("--focus", "--ignore"))
    assert focused and all(stack[0] == "step (inlined)" for stack in focused)
    assert sorted(focused + rest) == sorted(stacks("-i", unwound))
    assert not any("step (inlined)" in stack for stack in rest)


def test_functions_without_symbols():
    program = compiled("gcc", "-O1", "-s", "spin-inlined.c", name="bare")
    perf_sf("record", "-e", "cpu-clock:u", "--", program)
    # The first and the last sample may be in a stub, or in start-up code of unknown extent.
    assert {stack[0] for stack in stacks("-d", "bare")[1:-1]} == {"[unknown]"}
    assert all(re.fullmatch(r"bare\+0x\w+", stack[0])
               for stack in stacks("-d", "bare", "--name-stripped")[1:-1])


@pytest.mark.parametrize("name, options", [
    ("armv7-3.4", ""), ("i686-3.4", ""), ("callchain-3.8", ""), ("lbr-callchain-3.8", ""),
    ("remmap-3.4", "--show-mmap-events --show-task-events"), ("group-4.14", ""),
    ("hybrid-5.15", " ".join(["-F-cpu", *OTHER_RECORDS])), ("lost-samples-4.4", "-F +misc"),
    ("mem-weight-5.17", ""), ("tracepoint-uprobe-4.9", ""), ("simpleperf-read", "-F -sym,-symoff"),
    ("pipe-3events-3.4", "-F -sym,-symoff"), ("pipe-group-6.8", "-F -sym,-symoff"),
    ("lbr-4.14", "-F brstack,dso"), ("lbr-4.14", "-F brstacksym,dso"),
    ("lbr-4.14", "-F brstackoff"),
    ("lbr-hwindex-arm64-5.15", "-F +brstack"), ("simpleperf-dwarf-arm64", "-F tid,uregs"),
    ("zstd-dwarf-sched-5.18", "-G -F -sym,-symoff --show-switch-events"),
    ("zstd-dwarf-sched-5.18", "-F event,time --switch-on cycles --switch-off sched:sched_switch")])
def test_recordings_from_elsewhere(name, options):
    assert_same_as_perf(shared(f"data/perf-data/{name}.data"), *options.split())


def made_up():
    recording = perfdata.Recording(events=(perfdata.CPU_CLOCK, perfdata.PAGE_FAULTS))
    recording.comm(1000, 7, "seven")
    recording.sample(2000, 7, [0x1000])
    recording.sample(3000, 7, [0x2000], event=2)
    return recording


def test_rare_records():
    recording = made_up()
    for kind, body in [
        (perfdata.LOST, struct.pack("<QQ", 1, 42)),
        (16, struct.pack("<IIQ14Q", 7, 7, 7, *range(14))),
        (17, struct.pack("<QIHH", 0xffffffffc0000000, 64, 1, 0) + perfdata.padded("bpf_prog_1")),
        (18, struct.pack("<HHI8s", 2, 0, 9, b"")),
        (19, struct.pack("<Q", 5) + perfdata.padded("/group")),
        (20, struct.pack("<QHH", 0x10, 2, 18) + bytes(range(20))),
        (15, struct.pack("<II", 8, 9)),
    ]:
        recording.add_with_id(kind, body, 7, 4000)
    assert_same_as_perf(recording.save(), *OTHER_RECORDS)


def test_names_cannot_break_lines_or_steer_a_terminal():
    recording = made_up()
    recording.comm(4000, 7, b"a\nb\x1b[2J\xff")
    recording.mmap(4000, 7, 0x1000, 0x1000, "/lib/new\nline.so")
    recording.sample(5000, 7, [0x1010])
    text = perf_sf("script", "-i", recording.save(), *OTHER_RECORDS).stdout
    assert text.count(r"a\x0ab\x1b[2J\xff") == 4 and text.count(r"new\x0aline") == 2


def test_per_event_dump():
    perf_sf("script", "-i", made_up().save(), "--per-event-dump")
    dumps = {path.name: path.read_text() for path in Path().glob("*.dump")}
    assert len(dumps) == 2
    assert "".join(dumps[name] for name in sorted(dumps)) == both("perf.data")[1]


def test_a_pipe_reads_as_a_file_does():
    piped = perf_sf("script", input=made_up().as_pipe(), text=False).stdout.decode()
    assert piped == both(made_up().save())[1]


def test_header(flat):
    header = perf_sf("script", "-i", flat, "--header-only").stdout
    assert "# cmdline : " in header
    whole = perf_sf("script", "-i", flat, "--header").stdout
    assert whole == header + perf_sf("script", "-i", flat).stdout


def test_cut_stacks_are_reported():
    result = perf_sf("script", "-f", "-i", shared("data/perf-data/dwarf-4.18.data"))
    assert "43 of 45 stacks are cut: the recorded build" in result.stderr


def test_a_closed_pipe_ends_it_quietly():
    command = [PERF_SF, "script", "-f", "-i", shared("data/perf-data/callchain-3.8.data")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", -signal.SIGPIPE)


def test_a_full_disk_is_an_error(flat):
    with open("/dev/full", "w") as full:
        assert "standard output" in refusal("script", "-i", flat, stdout=full)


@pytest.mark.parametrize("options, named", [
    ("-F nonsense", "nonsense"), ("-F +metric", "'metric' is not supported"), ("-F ip,+sym", "+"),
    ("-F uregs", "without the field 'uregs'"), ("-F ip,symoff", "needs the field 'sym'"),
    ("-F trace:comm", "trace events"), ("-F odd:comm", "odd"), ("-F tod", "clock data"),
    ("--itrace=i", "--itrace"), ("--xed", "--xed"), ("-I", "I"), ("-g perl", "python"),
    ("--show-round-events", "--show-round-events"), ("--reltime --deltatime", "--deltatime"),
    ("--switch-on absent", "absent"), ("-i other.data", "one recording"), ("-s x.pl", "Perl"),
    ("-s absent.py", "absent.py"), ("-s .", "directory"), ("absent", "absent"),
    ("--header -s x.py", "--header"), ("--pid 7 hot-lines", "--pid")])
def test_refusals(options, named):
    assert named in refusal("script", "-i", made_up().save(), *options.split())
