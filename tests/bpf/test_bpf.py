"""The in-kernel unwinder. Stock perf reads the recordings."""
import ctypes
import errno
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import (AS_NOBODY, BUILD, NOBODY, PERF_SF, WORKLOADS, compiled, need_root, need_tool,
                     perf, refusal, run)

MAX_FRAMES = 7680


@pytest.fixture(autouse=True)
def privileges():
    need_root()


def workload(source, *flags):
    return compiled("gcc", "-O2", "-fno-builtin", *flags, source, name=Path(source).stem)


def libraries():
    return [compiled("gcc", "-O2", "-shared", "-fPIC", f"-DFRAME={size}", "reload.c",
                     name=f"frame-{size}.so") for size in (1024, 2048)]


def record(*command, options=("-F", 997), wrapper=(), **arguments):
    return run(*wrapper, PERF_SF, "record", "--unwinder", "bpf", *options, "--", *command,
               **arguments).stderr


def stacks_in(leaf, wrapper=()):
    """The user stacks that pass through a function, from it outwards."""
    text = run(*wrapper, need_tool("perf"), "script", "-F", "ip,sym", "--max-stack", 8000,
               "--no-inline").stdout
    stacks = [[line.split()[1] for line in sample.splitlines() if line.strip()]
              for sample in text.split("\n\n")]
    return [tuple(stack[stack.index(leaf):]) for stack in stacks if leaf in stack]


def share_whole(stacks):
    assert len(stacks) > 20
    return sum(stack[-1] == "_start" for stack in stacks) / len(stacks)


def compare(samples, *command):
    """Both unwinders must give the same chains for that many samples of the command, repeated."""
    result = run(BUILD / "tools/compare-unwinders", samples,
                 "sh", "-c", 'while "$@"; do :; done', "sh", *command)
    counts = json.loads(result.stdout)
    compared = counts["same"] + counts["deeper"] + counts["different"]
    assert compared >= samples and counts["no_copy"] < compared / 50, counts
    assert counts["different"] == 0, result.stderr
    assert counts["same"] >= 0.999 * compared, result.stderr


@pytest.mark.parametrize("flags", [(), ("-Wa,--gsframe",), ("-static",),
                                   ("-g", "-fno-asynchronous-unwind-tables")], ids=" ".join)
def test_both_unwinders_give_the_same_chains_in_traps(flags):
    for case in ("signal", "vdso", "plt"):
        compare(5000, workload("traps.c", *flags), case)


def test_both_unwinders_give_the_same_chains_in_code_without_tables():
    program = workload("traps.c", "-fno-asynchronous-unwind-tables")
    compare(5000, program, "plt")


@pytest.mark.parametrize("command", [
    ("/usr/bin/python3", WORKLOADS / "py_mix.py"),
    # The optimiser has stacks that no copy holds, and those cannot be compared.
    ("g++", "-pipe", "-O0", "-S", "-o", "out.s", WORKLOADS / "heavy_tmpl.cpp"),
    ("node", WORKLOADS / "jit.js"),
], ids=lambda command: Path(command[0]).name)
def test_both_unwinders_give_the_same_chains_in_real_programs(command):
    compare(10000, need_tool(command[0]), *command[1:])


def test_a_library_at_the_address_of_another_has_its_own_rules():
    compare(5000, workload("reload.c"), 100000, *libraries())


def test_a_library_that_is_overwritten_has_its_new_rules():
    compare(5000, workload("reload.c"), 1000, *libraries(), "./library.so")


def test_a_program_at_the_address_of_another_has_its_own_rules():
    programs = [workload("deep-stack.c", "-no-pie", f"-DFRAME={size}") for size in (280, 536)]
    compare(5000, "sh", "-c", "for i in $(seq 2000); do $0 5 3; $1 5 3; done", *programs)


@pytest.mark.parametrize("frames, flags", [
    (3000, ()), (3000, ("-Wa,--gsframe",)), (40, ("-DFRAME=65536",)),
], ids=["deep", "deep with sframe", "untouched pages"])
@pytest.mark.guest
def test_stacks_that_no_copy_holds_are_whole(frames, flags):
    record(workload("deep-stack.c", *flags), frames, 300)
    stacks = stacks_in("spin")
    assert share_whole(stacks) > 0.97
    assert {stack.count("descend") for stack in stacks if "main" in stack} == {frames}


@pytest.mark.guest
def test_a_handler_on_an_alternate_stack_is_whole():
    record(workload("traps.c"), "altstack", options=("-F", 300))
    assert share_whole(stacks_in("on_signal")) == 1


def test_a_stack_too_deep_for_a_record_is_reported_as_cut():
    summary = record(workload("deep-stack.c"), 9000, 100, options=("-F", 200))
    assert "more frames than a sample can hold" in summary
    assert Counter(map(len, stacks_in("spin"))).most_common(1)[0][0] == MAX_FRAMES


@pytest.mark.parametrize("around_recorder, around_program", [
    ((), ("env",)),
    ((), ("unshare", "--pid", "--fork", "--mount-proc")),
    (("unshare", "--pid", "--fork", "--mount-proc"), ("unshare", "--pid", "--fork")),
], ids=["env", "pid namespace", "nested pid namespaces"])
def test_tables_are_loaded_on_demand(around_recorder, around_program):
    record(*around_program, workload("deep-stack.c"), 1000, 300, wrapper=around_recorder)
    # perf looks for files in the mount namespace of whoever has the recorded pid now.
    assert share_whole(stacks_in("spin", around_recorder)) > 0.5


def test_a_deleted_program_in_another_mount_namespace_gets_its_table():
    os.mkdir("private")
    script = "mount -t tmpfs none private; cp $0 private/a; exec 3<private/a; rm private/a; " \
             "exec /proc/self/fd/3 1000 300"
    summary = record("unshare", "--mount", "sh", "-ec", script, workload("deep-stack.c"))
    assert float(re.search(r"([\d.]+)% whole", summary)[1]) > 50


def test_a_running_process_is_whole_from_the_first_sample():
    with subprocess.Popen([workload("deep-stack.c"), "1000", "60000"]) as process:
        try:
            record(workload("deep-stack.c"), 1, 300, options=("-p", process.pid))
        finally:
            process.kill()
    assert share_whole(stacks_in("spin")) == 1


def test_each_event_gives_exactly_one_sample():
    """Through env, the first samples fall back to stack copies."""
    summary = record("env", workload("touch-pages.c"), 5000,
                     options=("-e", "page-faults", "-c", 1, "--call-graph", "sframe,1024",
                              "-m", 4096))
    assert ": 0.00% lost" in summary
    assert 0 < float(re.search(r"([\d.]+)% finished in user space", summary)[1]) < 100
    assert len(stacks_in("touch")) == 5000


def test_samples_that_find_the_ring_full_are_counted_once():
    stopped = ("kill -STOP $PPID; until read _ _ state _ </proc/$PPID/stat; [ $state = T ]; "
               "do :; done; $0 20000; kill -CONT $PPID")
    summary = record("sh", "-c", stopped, workload("touch-pages.c"),
                     options=("-e", "page-faults", "-c", 1, "-m", 32))
    written, lost = (int(re.search(pattern, summary)[1])
                     for pattern in (r"wrote (\d+) samples", r"(\d+) samples were lost"))
    assert lost > 10000
    assert 20000 <= written + lost < 21000


def test_each_event_keeps_its_own_samples_and_period():
    record(workload("touch-pages.c"), 3000,
           options=("-e", "page-faults/period=10/", "-e", "minor-faults/period=100/"))
    lines = perf("script", "-G", "-F", "event,period,ip,sym").stdout.splitlines()
    counts = Counter(tuple(line.split()[:2]) for line in lines if line.endswith(" touch"))
    assert set(counts) == {("10", "page-faults/period=10/:"), ("100", "minor-faults/period=100/:")}
    assert all(abs(int(period) * count - 3000) <= os.cpu_count() * int(period)
               for (period, _), count in counts.items())


def bpf_objects_of(pid):
    """Other descriptors may be closed between the listing and the reading."""
    text = run("cat", *Path(f"/proc/{pid}/fdinfo").iterdir(), check=False).stdout
    return {(kind, int(number)) for kind, number in re.findall(r"(prog|map)_id:\s+(\d+)", text)}


def is_loaded(kind, number):
    sys_bpf, get_fd_by_id = 321, {"prog": 13, "map": 14}[kind]
    request = struct.pack("III", number, 0, 0)
    fd = ctypes.CDLL(None, use_errno=True).syscall(sys_bpf, get_fd_by_id, request, len(request))
    if fd >= 0:
        os.close(fd)
    assert fd >= 0 or ctypes.get_errno() == errno.ENOENT
    return fd >= 0


def test_nothing_stays_loaded_after_sigkill_while_the_workload_lives_on():
    command = [PERF_SF, "record", "--unwinder", "bpf", "--", "sh", "-c", "echo; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        objects = bpf_objects_of(recorder.pid)
        assert objects and all(is_loaded(*one) for one in objects)
        recorder.send_signal(signal.SIGKILL)
        deadline = time.monotonic() + 30
        while any(is_loaded(*one) for one in objects):
            assert time.monotonic() < deadline
            time.sleep(0.02)


class TestCache:
    @pytest.fixture
    def tables(self, monkeypatch, tmp_path):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        return tmp_path / "cache/perf-sf/tables"

    @pytest.fixture
    def entry(self, tables):
        self.record()
        notes = run("readelf", "-n", workload("deep-stack.c")).stdout
        [entry] = tables.glob(re.search(r"Build ID: (\w+)", notes)[1] + "-*")
        return entry

    def record(self):
        summary = record(workload("deep-stack.c"), 1000, 40)
        assert float(re.search(r"([\d.]+)% whole", summary)[1]) > 80

    def test_an_entry_is_used_again(self, entry):
        written = entry.stat().st_mtime_ns
        self.record()
        assert entry.stat().st_mtime_ns == written

    @pytest.mark.parametrize("spoil", [
        lambda entry: entry.write_bytes(entry.read_bytes()[:-1] + b"\x01"),
        lambda entry: os.truncate(entry, 100),
        lambda entry: shutil.copy(max(entry.parent.iterdir(), key=os.path.getsize), entry),
        lambda entry: os.chown(entry, NOBODY, NOBODY),
        lambda entry: entry.chmod(0o666),
        lambda entry: (entry.unlink(), os.mkfifo(entry)),
    ], ids=["changed", "cut", "of another file", "another user's", "writable", "fifo"])
    def test_an_entry_that_cannot_be_trusted_is_built_again(self, entry, spoil):
        content = entry.read_bytes()
        spoil(entry)
        self.record()
        assert (entry.stat().st_uid, entry.stat().st_mode) == (0, 0o100600)
        assert entry.read_bytes() == content

    @pytest.mark.guest
    def test_the_cached_types_are_few_and_agree_with_the_kernel(self, tables):
        run(PERF_SF, "doctor", check=False)
        [entry] = tables.glob("btf-*")
        Path("subset").write_bytes(entry.read_bytes()[8:])
        assert entry.stat().st_size < os.path.getsize("/sys/kernel/btf/vmlinux") / 10
        tags = run(BUILD / "tools/bpf-tags", BUILD / "gen/unwind.bpf.o", "subset",
                   "/sys/kernel/btf/vmlinux").stdout
        from_subset, from_kernel = tags.splitlines()
        assert len(from_kernel.split()) >= 4 and from_subset == from_kernel

    def test_nothing_is_made_in_the_home_of_another_user(self, tables):
        home = tables.parent.parent
        home.mkdir()
        os.chown(home, NOBODY, NOBODY)
        self.record()
        assert not list(home.iterdir())


@pytest.fixture
def public_copy(monkeypatch):
    """The program, in a working directory that any user can reach."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        monkeypatch.chdir(directory)
        monkeypatch.setenv("HOME", directory)
        yield shutil.copy(PERF_SF, directory)


def test_without_privileges_auto_takes_user_and_bpf_names_the_cause(public_copy):
    program = shutil.copy(workload("deep-stack.c"), ".")
    assert "unwinder user" in run(*AS_NOBODY, public_copy, "record", "--", program, 5, 30).stderr
    result = run(*AS_NOBODY, public_copy, "record", "--unwinder", "bpf", "--", "true", check=False)
    assert result.returncode == 1 and "CAP_BPF" in result.stderr


@pytest.mark.guest
def test_two_capabilities_are_enough(public_copy):
    program = shutil.copy(workload("deep-stack.c"), ".")
    summary = run(*AS_NOBODY, "--inh-caps=+bpf,+perfmon", "--ambient-caps=+bpf,+perfmon",
                  public_copy, "record", "--", "env", program, 1000, 300).stderr
    assert float(re.search(r"([\d.]+)% whole stacks, unwinder bpf", summary)[1]) > 50


def test_leader_sampling_is_refused_with_the_cause():
    assert "leader sampling" in refusal("record", "--unwinder", "bpf", "-e",
                                        "{cpu-clock,page-faults}:S", "--", "true")


def test_tracepoints_are_never_given_to_bpf():
    tracefs = ("unshare", "--mount", "sh", "-c",
               'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh")
    command = ("-e", "sched:sched_process_exit", "--", "true")
    assert "unwinder user" in run(*tracefs, PERF_SF, "record", *command).stderr
    result = run(*tracefs, PERF_SF, "record", "--unwinder", "bpf", *command, check=False)
    assert result.returncode == 1 and "other consumers" in result.stderr


class TestDoctor:
    def answers(self, *command):
        text = run(*command, "doctor", check=False).stdout
        return {name: (verdict == "yes", rest) for name, verdict, rest
                in re.findall(r"^(\S.*?) +(yes|no) +(.*(?:\n +.*)?)", text, re.MULTILINE)}

    def test_its_answers_are_what_record_then_does(self, public_copy):
        for user in ((), AS_NOBODY):
            answers = self.answers(*user, public_copy)
            for name, options in [("own processes", ()), ("kernel time", ("-e", "cpu-clock:k")),
                                  ("hardware counters", ("-e", "instructions:u")),
                                  ("in-kernel unwinder", ("--unwinder", "bpf"))]:
                result = run(*user, public_copy, "record", "-o", f"{len(user)}.data", *options,
                             "--", "true", check=False)
                assert answers[name][0] == (result.returncode == 0), (user, name, result.stderr)

    def test_it_names_the_remedies(self, public_copy):
        answers = self.answers("unshare", "--mount", "sh", "-c",
                               'umount -a -t tracefs,debugfs; ulimit -l 64; exec "$@"', "sh",
                               *AS_NOBODY, public_copy)
        assert "CAP_BPF" in answers["in-kernel unwinder"][1]
        assert "mount -t tracefs" in answers["tracepoints"][1]
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
            assert "sysctl kernel.perf_event_paranoid=0" in answers["whole machine"][1]
            assert "perf_event_mlock_kb" in answers["locked memory"][1]
