"""Tracepoints from record to script, against perf; and the names of events."""
import ast
import os
import re
import struct
import sys
from pathlib import Path

import pytest

from harness import BUILD, PERF_SF, ROOT, need_root, need_tool, perf_sf, refusal, run
from manual import steps
from scripting import (assert_same_as_perf, both, perfs_script, system_calls, with_tracefs,
                       write_script)

CALLS = 100
EVENTS = ("raw_syscalls:*,syscalls:sys_*_futex,syscalls:sys_enter_openat,sched:sched_switch,"
          "sched:sched_process_exec,timer:hrtimer_start,irq:softirq_entry")


def record(directory, recorder, events, *options):
    path = directory / "perf.data"
    with_tracefs(recorder, "record", "-N", "-o", path, "-e", events, *options, "--",
                 system_calls(), CALLS)
    return path


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return record(tmp_path_factory.mktemp("theirs"), need_tool("perf"), EVENTS)


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return record(tmp_path_factory.mktemp("ours"), PERF_SF, EVENTS)


def test_perfs_recording_prints_as_in_perf(theirs):
    assert_same_as_perf(theirs)


def test_perf_prints_our_recording(ours):
    assert_same_as_perf(ours, "-G")
    assert "prev_comm=system-calls" in perf_sf("script", "-i", ours).stdout


def test_every_call_has_a_sample_with_its_whole_stack(ours):
    samples = perf_sf("script", "-i", ours, "--no-inline", "-F", "+pid").stdout.split("\n\n")
    entries = [sample for sample in samples if "sys_enter:" in sample and " probed+" in sample]
    rounds = [int(re.search(r"NR \d+ \((\w+),", entry)[1], 16) for entry in entries]
    assert rounds == list(range(CALLS))
    assert all(" main+" in entry and " _start+" in entry for entry in entries)


def test_filter(tmp_path):
    path = record(tmp_path, PERF_SF, "raw_syscalls:sys_exit", "--filter", "ret == -110")
    assert re.fullmatch(r"NR \d+ = -110\n", perf_sf("script", "-i", path, "-F", "trace").stdout)


def test_the_guard_lets_the_kernels_formats_through():
    lines = with_tracefs(BUILD / "tools/print-formats").stdout.splitlines()
    rows = [line.split("\t") for line in lines]
    # The library fails on these, or garbles %c and %*pbl.
    printed = [row for row in rows if not re.search(r"FAILED TO PARSE|>.<|\)bl", row[2])]
    assert len(printed) > 500
    assert [name for name, guarded, plain in printed if guarded != plain] == []


def with_print_format(recording, replacement):
    """A copy in which sys_exit has another print format of the same length."""
    original = b'"NR %ld = %ld", REC->id, REC->ret'
    data = recording.read_bytes()
    assert data.count(original) == 1 and len(replacement) <= len(original)
    Path("changed.data").write_bytes(data.replace(original, replacement.ljust(len(original))))
    return "changed.data"


@pytest.mark.parametrize("hostile", [
    b'"%d", REC->id / 0', b'"%d", 1 % REC->common_flags', b'"%d", 4 / 2 / 3', b'"%n%n%n", 1, 2, 3',
    b'"%d", REC->id[REC->ret]', b'"%s", __print_hex(1, 99999999)', b'"%*s", REC->ret, "x"',
    b'"%999999999d", 1', b'"%s", __get_str(id)', b'"unterminated', b'"%d", REC->absent',
    b'"%d", 1 ? 2 : REC->id[0]', b'"%d", sizeof(long) + 1'])
def test_hostile_formats_give_the_fields(theirs, hostile):
    text = perf_sf("script", "-i", with_print_format(theirs, hostile), "-F", "trace").stdout
    assert re.search(r"(?m)^id=\d+ ret=-110$", text)


def test_damaged_tracing_data_leaves_the_samples(theirs):
    Path("damaged.data").write_bytes(theirs.read_bytes().replace(b"\x08Dtracing", b"\x08Dtracinx"))
    result = perf_sf("script", "-i", "damaged.data", "-F", "time,trace")
    assert "tracing data" in result.stderr
    assert result.stdout == perf_sf("script", "-i", theirs, "-F", "time").stdout


@pytest.mark.parametrize("name, expected", [
    ("syscall-counts.py", f" {CALLS}\n"), ("failed-syscalls-by-pid.py", "ENOENT"),
    ("futex-contention.py", "contended 1 times"), ("check-perf-trace.py", "sched__sched_switch")])
def test_perfs_scripts_run_unchanged(theirs, name, expected):
    text, perfs = both(theirs, "-s", perfs_script(name))
    assert expected in text
    assert text == re.sub(r"(?s)\AInstall the audit.*?etc\.\n\n", "", perfs)


def test_handlers_get_what_perf_gives(theirs):
    assert_same_as_perf(theirs, "-s", write_script("""
        import os, sys
        sys.path.append(os.environ["PERF_EXEC_PATH"] +
                        "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")
        from Core import *
        from perf_trace_context import *

        def raw_syscalls__sys_enter(name, context, *rest):
            print(name, common_pc(context), common_flags(context), common_lock_depth(context), rest)

        def raw_syscalls__sys_exit(name, context, cpu, secs, nsecs, pid, comm, chain, id, ret, d):
            print(cpu, secs, nsecs, pid, comm, id, ret, d["raw_buf"], d["ev_name"])

        def trace_unhandled(name, context, fields):
            print(name, fields)
            if name == "sched__sched_switch":
                print([flag_str(name, "prev_state", value) for value in range(1, 9)])
            if name == "irq__softirq_entry":
                print([symbol_str(name, "vec", value) for value in range(12)])
    """))


def test_arrays_have_their_elements(ours):
    result = perf_sf("script", "-i", ours, "-s", write_script("""
        def raw_syscalls__sys_enter(name, context, cpu, secs, nsecs, pid, comm, chain, id, args):
            if any(frame.get("sym", {}).get("name") == "probed" for frame in chain):
                print((bytes(args), args.values))
    """))
    rows = [ast.literal_eval(line) for line in result.stdout.splitlines()]
    assert [values[0] for _, values in rows] == list(range(CALLS))
    assert all(list(struct.unpack("6L", data)) == values for data, values in rows)


def test_a_handler_from_before_a_field_was_added(ours):
    result = perf_sf("script", "-i", ours, "-s", write_script("""
        def sched__sched_process_exec(name, context, cpu, secs, nsecs, pid, comm, chain, filename):
            print(filename)
    """))
    assert result.stdout == f"{system_calls()}\n" and "last 2 fields" in result.stderr


def test_the_starter_script_runs(ours):
    perf_sf("script", "-i", ours, "-g", "python")
    text = perf_sf("script", "-i", ours, "-s", "perf-script.py").stdout
    assert re.search(r"(?m)^sched__sched_switch system-calls .* prev_state=S next_comm=", text)
    assert text.count(" probed\n") >= 2 * CALLS
    assert "there already" in refusal("script", "-i", ours, "-g", "python")


def table(*arguments):
    rows = [line.split() for line in perf_sf("script", *arguments).stdout.splitlines()[1:]]
    return {row[0]: [float(cell) for cell in row[1:]] for row in rows}


def test_syscall_counts_and_latency(ours, tmp_path):
    named = record(tmp_path, PERF_SF, "syscalls:sys_*_getppid,syscalls:sys_*_futex")
    for path in ours, named:
        counts, latency = table("syscall-counts", "-i", path), table("-i", path, "syscall-latency")
        assert (counts["getppid"], counts["futex"]) == ([CALLS], [1])
        assert (latency["getppid"][0], latency["futex"][0]) == (CALLS, 1)
        assert latency["futex"][1] >= 20
    assert "no system calls" in refusal("script", "-Gi", ours, "syscall-counts", "other-comm")


def test_scheduler_delay_of_a_pipeline_on_one_cpu():
    """Its two ends take turns, so each waits while the other runs."""
    with_tracefs(PERF_SF, "record", "-e", "sched:sched_switch,sched:sched_wakeup", "--", "taskset",
                 "-c", min(os.sched_getaffinity(0)), "sh", "-c", "yes | head -c 9M >/dev/null")
    text = both("perf.data", "-F", "time,trace", "--ns")[1]
    rows = table("sched-delay")
    assert {"yes", "head"} & {name.split(":")[0] for name in rows}
    for name, (count, total, *_) in rows.items():
        tid, waits, since = name.split(":")[-1], [], None
        for time, event in re.findall(r"([\d.]+): (.*)", text):
            if f"prev_pid={tid} " in event:
                since = float(time) if "prev_state=R" in event else None
            elif f" pid={tid} " in event:
                since = since or float(time)
            elif f"next_pid={tid} " in event and since:
                waits.append(1000 * (float(time) - since))
                since = None
        assert (count, total) == (len(waits), pytest.approx(sum(waits), abs=0.01))


def test_an_existing_uprobe():
    """The probe is in a program of our own, and lives only while it is recorded."""
    name = f"perf_sf_test_{os.getpid()}/probed"
    symbols = run(need_tool("nm"), system_calls()).stdout
    offset = re.search(r"(\w+) T probed", symbols)[1]
    probes = "/sys/kernel/tracing/uprobe_events"
    with_tracefs("sh", "-ec", f'echo "p:{name} $0:0x{offset}" >> {probes}; '
                 f'trap "echo -:{name} >> {probes}" EXIT; "$@"', system_calls(),
                 PERF_SF, "record", "-e", name.replace("/", ":"), "--", system_calls(), CALLS)
    assert_same_as_perf("perf.data", "-G")
    assert perf_sf("script").stdout.count(" main+") == CALLS


def test_the_manuals_examples(ours):
    """Each Python block is a file, and each console block a command with what it prints."""
    manual = (ROOT / "Documentation/python-handlers.md").read_text()
    for text, name in re.findall(r"(?s)```python\n(# (\S+)\n.*?)```", manual):
        Path(name).write_text(text)
    commands = steps("python-handlers.md")
    assert len(commands) >= 3
    os.symlink(system_calls(), "system-calls")
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    for command, shown in commands:
        assert with_tracefs("sh", "-c", command, env=environment).stdout == shown


def test_list_agrees_with_perf():
    for kind in "tracepoint", "cache":
        listed, perfs = (set(with_tracefs(tool, "list", "--raw-dump", kind).stdout.split())
                         for tool in (PERF_SF, need_tool("perf")))
        # Other tests add and remove probes meanwhile.
        assert [name for name in listed ^ {name for name in perfs if not name.startswith("ftrace:")}
                if not name.startswith("perf_sf_")] == []
    text = with_tracefs(PERF_SF, "list", "sched:*_switch", "FAULTS").stdout
    assert re.match(r" +sched:sched_switch +\[Tracepoint event\]\n", text)
    assert "page-faults OR faults" in text and "cpu-clock" not in text


def test_without_tracefs_the_message_says_what_to_do():
    for command in ("list", "tracepoint"), ("record", "-e", "sched:sched_switch", "true"):
        result = with_tracefs("sh", "-c", 'umount -a -t tracefs,debugfs; exec "$@"', "sh", PERF_SF,
                              *command, check=False)
        assert result.returncode and "mount -t tracefs" in result.stderr


def test_without_permission_the_message_says_what_to_do():
    need_root()
    as_nobody = ("import os, sys; program = os.open(sys.argv[1], os.O_RDONLY); os.setgroups([]); "
                 "os.setgid(65534); os.setuid(65534); os.execve(program, sys.argv[1:], os.environ)")
    result = with_tracefs(sys.executable, "-c", as_nobody, PERF_SF, "list", "tracepoint",
                          check=False)
    assert result.returncode == 1 and "no permission" in result.stderr and "sudo" in result.stderr
