"""perf-sf record on a command: what it stores, how it ends, and what it refuses."""
import os
import re
import resource
import shutil
import signal
import stat
import time
from pathlib import Path

import pytest

from harness import DATA, PERF_SF, compiled, need_root, perf, perf_sf, refusal, run
from recordings import (USER, finish, lost, make_faults, milliseconds, own_samples, record,
                        recorder, running, samples, service, stop, under, wait_until, written)

FOR_EVER = 60000


def deep_stack():
    return compiled("gcc", "-O2", "deep-stack.c", name="deep-stack")


def header():
    return perf("report", "--header-only").stdout


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
@pytest.mark.guest
def test_follows_threads_forks_and_execs(unwinder):
    if unwinder == "bpf":
        need_root()
    said = record("-e", "cpu-clock", "--unwinder", unwinder, service(), "family", 50).stderr
    found = samples()
    assert written(said) == len(found) and f"unwinder {unwinder}" in said
    assert {sample.period for sample in found} == {10**9 // 997}
    for function, root in [("in_thread", "start_thread"), ("in_child", "_start"),
                           ("compute", "_start")]:
        assert len(under(function, found)) > 25
        assert under(root, under(function, found)) == under(function, found)
    assert [sample.time for sample in found] == sorted(sample.time for sample in found)
    assert Path("perf.data").stat().st_size < 4096 + 400 * len(found)
    assert stat.S_IMODE(Path("perf.data").stat().st_mode) == 0o600


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
def test_an_address_of_the_old_program_gets_no_name_from_the_new_one(unwinder):
    need_root()
    programs = [compiled("gcc", "-O2", "-static", f"-D{build}", "exec-in-turn.c", name=build)
                for build in ("PLAIN", "PADDED")]
    record("-e", "cpu-clock", "-F", 10000, "--unwinder", unwinder, *programs, 1000)
    found = samples()
    assert len(under("load_elf_binary", found)) > 25 and not under("never_runs", found)


def test_no_inherit_keeps_to_the_first_thread():
    record(*USER, "--no-inherit", service(), "family", 20)
    assert not under("spin", samples())


@pytest.mark.guest
def test_stacks_survive_the_end_of_a_small_ring():
    """Each fourth sample wraps round, and their stacks are larger than libperf's own buffer."""
    record(*USER, "-F", 300, "-m", "128K", deep_stack(), 80, 200)
    found = under("spin", samples())
    assert len(found) > 10
    assert all(sample.functions.count("descend") == 80 and "_start" in sample.functions
               for sample in found)


def test_summary_names_cause_and_remedy_of_cut_stacks():
    said = record(*USER, "--call-graph", "sframe,4096", deep_stack(), 80, 60).stderr
    assert re.search(r"% cut: the stack is deeper than its copy; copy more with --call-graph", said)
    assert float(re.search(r"([\d.]+)% whole", said)[1]) < 50


@pytest.mark.guest
def test_dwarf_stores_stack_copies_as_perf_does():
    record("--call-graph", "dwarf", service(), "spin", 30)
    assert "sample_stack_user = 8192" in header()
    assert len(under("main", under("compute", samples()))) > 10


def test_fp_stores_the_kernels_chains():
    program = compiled("gcc", "-O0", "-pthread", "service.c", name="service")
    said = record("--call-graph", "fp", program, "spin", 30).stderr
    assert "STACK_USER" not in header() and "whole" not in said
    assert len(under("main", under("compute", samples()))) > 10


def test_each_event_may_have_its_own_call_graph():
    record(*USER, "-e", "cpu-clock/call-graph=dwarf/,task-clock", service(), "spin", 30)
    found = under("main", samples())
    assert {sample.event for sample in found} == {"cpu-clock/call-graph=dwarf/", "task-clock"}


@pytest.mark.parametrize("flags, expected", [
    ("-g -T -F 123", "sample_freq } = 123,"),
    ("-c 2000000 -e cpu-clock", "sample_freq } = 2000000, sample_type = IP|TID|TIME|CALLCHAIN,"),
    ("-P -c 2000000", "CALLCHAIN|PERIOD"),
    ("-d --sample-cpu", "TIME|ADDR|CALLCHAIN|CPU|PERIOD|DATA_SRC"),
    ("-s", "inherit_stat = 1"),
    ("--call-graph no", "sample_type = IP|TID|TIME|PERIOD"),
    ("--all-user", "exclude_kernel = 1"),
    ("-k CLOCK_BOOTTIME", "clockid: boottime"),
    ("-e {cpu-clock,page-faults}", "group: {cpu-clock,page-faults}"),
])
def test_flags_reach_the_header(flags, expected):
    assert record("-q", *USER, *flags.split(), "true").stderr == ""
    assert expected in header()


def test_frequency_is_held_to_the_kernels_limit():
    said = record(*USER, "-F", 10**9, "true").stderr
    assert "sysctl kernel.perf_event_max_sample_rate=1000000000" in said
    assert "max_sample_rate=" not in record(*USER, "-F", "max", "true").stderr
    assert 0 < int(re.search(r"sample_freq } = (\d+)", header())[1]) < 10**9
    assert "max_sample_rate" in refusal("record", "--strict-freq", "-F", 10**9, "true")


def test_a_fixed_period_counts_software_events():
    record(*USER, "-e", "page-faults/period=1/u,minor-faults/period=10/u", service(), "spin", 0)
    events = [sample.event for sample in samples()]
    each, tenth = (sum(event.startswith(name) for event in events) for name in ("page", "minor"))
    assert each > 30 and tenth == pytest.approx(each / 10, abs=3)


@pytest.mark.guest
def test_leader_sampling_reads_the_members():
    said = record("-e", "{cpu-clock,task-clock}:S", service(), "spin", 50).stderr
    assert said.count("that start later are not sampled") == 1
    member = [sample for sample in samples() if sample.event == "task-clock"]
    assert milliseconds(member) > 40 and under("main", member)


@pytest.mark.parametrize("flags", [["-z"], ["-o", "-"], ["-z", "-o", "-"]])
def test_compressed_and_piped_recordings_are_read_by_both(flags):
    result = record(*USER, "-e", "cpu-clock,task-clock", "-F", 8000, *flags, "sh", "-c",
                    f"echo noise; exec {service()} spin 60", text=False)
    if "-" in flags:
        assert b"noise" in result.stderr
        Path("perf.data").write_bytes(result.stdout)
    found = samples()
    assert len(found) == len(own_samples()) == written(result.stderr.decode())
    assert {sample.event for sample in under("compute", found)} == {"cpu-clock", "task-clock"}
    assert (Path("perf.data").stat().st_size < 40 * len(found)) == ("-z" in flags)


def test_a_device_is_written_to_and_not_replaced():
    os.mkfifo("fifo")
    with running("cat", "fifo", text=False) as reader:
        record(*USER, "-o", "fifo", "true")
        assert reader.stdout.read(16) == b"PERFILE2\x10\0\0\0\0\0\0\0"
    assert os.listdir() == ["fifo"]


@pytest.mark.guest
def test_a_rebuild_does_not_spoil_a_recording(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(service(), "program")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", "program").stdout)[1]
    record(*USER, "-B", "./program", "spin", 10)
    assert "BUILD_ID" in header().split("missing features")[1]
    record(*USER, "-N", "./program", "spin", 10)
    assert f"{build_id} {tmp_path}/program" in perf("buildid-list").stdout
    assert not Path(".debug", ".build-id", build_id[:2], build_id[2:]).exists()
    record(*USER, "./program", "spin", 30)
    os.remove("program")
    shutil.copy("/bin/true", "program")
    assert under("compute", samples()) and under("compute", own_samples())


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -KILL $$", 137)])
def test_passes_on_the_exit_status(script, status):
    assert record(*USER, "sh", "-c", script, check=False).returncode == status


def test_the_workload_inherits_nothing_of_the_recorder():
    script = "ls /proc/$$/fd; ulimit -n; ulimit -l; nice; exec grep -E '^Sig[BI]' /proc/self/status"

    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200))
    plain = run("sh", "-c", script, preexec_fn=lower_limit)
    assert record("sh", "-c", script, preexec_fn=lower_limit).stdout == plain.stdout


def test_keeps_the_previous_file():
    Path("perf.data").write_text("previous")
    record(*USER, "true")
    assert Path("perf.data.old").read_text() == "previous"
    assert sorted(os.listdir()) == ["perf.data", "perf.data.old"]


@pytest.mark.parametrize("arguments, cause", [
    ("no-such-program", "cannot run no-such-program: No such file"),
    ("/", "cannot run /: Permission denied"),
    ("", "nothing to record"),
    ("-e no-such-event touch ran", "no-such-event"),
    ("--overwrite touch ran", "--overwrite"),
    ("-F 0 touch ran", "-F takes"),
    ("-F 99 -c 5 touch ran", "-F cannot be combined with -c"),
    ("--call-graph dwarf,70000 touch ran", "65528"),
    ("--call-graph orc touch ran", "'orc'"),
    ("--call-graph fp --unwinder bpf touch ran", "needs --call-graph sframe"),
    ("-e {cpu-clock,task-clock}:S --unwinder bpf touch ran", "leader sampling"),
    ("-e cpu-clock -b touch ran", "branch stacks"),
    ("-e cpu-clock --call-graph lbr touch ran", "branch stacks"),
    ("-e cpu-clock --filter a==1 touch ran", "tracepoint"),
    ("-m 4 touch ran", "raise -m"),
    ("-k sundial touch ran", "monotonic"),
    ("--switch-output=5 touch ran", "--switch-output takes"),
    ("--switch-output -o - touch ran", "needs a file"),
    ("--duration soon touch ran", "--duration takes"),
    ("-o absent/perf.data touch ran", "cannot create absent/perf.data: No such file"),
    ("-o . touch ran", "Is a directory"),
    ("-p 2147483647", "there is no process 2147483647"),
    ("-p 1,x", "-p takes"),
])
def test_bad_input_runs_nothing_and_loses_nothing(arguments, cause):
    Path("perf.data").write_text("previous")
    assert cause in refusal("record", *arguments.split())
    assert os.listdir() == ["perf.data"] and Path("perf.data").read_text() == "previous"


def test_ctrl_c_finishes_the_file():
    with recorder(*USER, service(), "spin", FOR_EVER, start_new_session=True) as process:
        wait_until(lambda: Path("perf.data").stat().st_size > 8000)
        os.killpg(process.pid, signal.SIGINT)
        said = finish(process, 128 + signal.SIGINT)
    assert written(said) == len(samples()) > 10
    assert str(service()) in perf("buildid-list").stdout


def test_duration_ends_the_recording_and_the_command():
    said = record(*USER, "--duration", "300ms", service(), "spin", 100 * FOR_EVER).stderr
    assert written(said) == len(samples())


def test_delay_skips_the_start_but_not_its_mappings():
    flags = ("-e", "page-faults:u", "-c", 1, "-D", 700)
    with recorder(*USER, *flags, service(), "churn", 0) as process:
        process.stdout.readline()
        time.sleep(1)
        assert make_faults(process) > 0
        finish(process)
    found = samples()
    assert under("do_task", found) and not under("dl_main", found)


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_a_killed_recorder_leaves_a_whole_file(flags):
    script = f"{service()} spin 100; touch done; read line"
    with recorder(*USER, "-e", "cpu-clock/name=mine/", *flags, "sh", "-c", script) as process:
        wait_until(Path("done").exists)
        time.sleep(1)
        process.kill()
        process.wait()
    found = under("main", under("compute", samples()))
    assert len(found) > 60 and found[0].event == "mine"
    assert len(under("compute", own_samples())) == len(found)


def test_a_full_disk_leaves_a_readable_file():
    need_root()
    os.mkdir("small")
    script = (f"mount -t tmpfs -o size=1200k none small; {PERF_SF} record -F 4000 --unwinder user "
              f"-o small/perf.data {deep_stack()} 100 {FOR_EVER}; s=$?; cp small/* .; exit $s")
    result = run("unshare", "-m", "sh", "-c", script, check=False)
    assert result.returncode == 1
    assert result.stderr == "perf-sf: cannot write small/perf.data: No space left on device\n"
    assert len(under("spin", samples())) == len(under("spin", own_samples())) > 100


def test_a_closed_pipe_is_a_clear_error():
    with running(PERF_SF, "record", *USER, "-o", "-", service(), "spin", FOR_EVER,
                 text=False) as process:
        process.stdout.read(16)
        process.stdout.close()
        assert process.wait(60) == 1
        assert process.stderr.read() == b"perf-sf: cannot write standard output: Broken pipe\n"


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
@pytest.mark.guest
def test_every_lost_sample_is_counted_once(unwinder):
    if unwinder == "bpf":
        need_root()
    with running(service(), "churn", 0) as target:
        target.stdout.readline()
        with recorder("--unwinder", unwinder, "-e", "page-faults:u", "-c", 1, "-m", "64K",
                      "-p", target.pid) as process:
            stop(process)
            faults = make_faults(target)
            process.send_signal(signal.SIGCONT)
            process.send_signal(signal.SIGINT)
            said = finish(process)
    assert lost(said) > 0 and lost(said) + written(said) >= faults
    assert f"Total Lost Samples: {lost(said)}\n" in perf("report", "--stdio", "-g", "none").stdout


@pytest.mark.guest
def test_an_ordinary_user_gets_user_stacks(as_nobody):
    result = as_nobody("./service", "spin", 50)
    assert result.returncode == 0 and "unwinder user" in result.stderr
    assert "kernel time is not included" in result.stderr
    found = under("main", under("compute", samples()))
    assert len(found) > 25 and found[0].event.endswith(":u")


def test_a_refusal_names_the_setting(as_nobody):
    assert "sudo sysctl kernel.perf_event_paranoid=1" in as_nobody("-e", "cpu-clock:k",
                                                                   "true").stderr
    assert "perf_event_mlock_kb" in as_nobody("-m", "1G", "true").stderr
    assert as_nobody("--unwinder", "bpf", "true").returncode == 1
    with running("cat") as target:
        assert "another user's" in as_nobody("-p", target.pid).stderr


def test_a_recording_of_format_1_opens_whole():
    """Version 0.1.0 made it, with --off-cpu and a stack copy too small for one of two programs."""
    path = shutil.copy(DATA / "format-1.perf.data", ".")
    script = ("script", "-i", path, "--no-inline", "-F", "event,ip")
    chains = perf_sf(*script).stdout
    assert chains.count("cpu-clock") == 14 and chains.count("offcpu-time") == 4
    assert chains.split() == perf(*script).stdout.split()
    folded = perf_sf("export", "-i", path, "--to", "folded", "-o", "-").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in folded if "[truncated]" in line) == 5


@pytest.mark.parametrize("options, size", [
    ("-e cpu-clock:u --call-graph dwarf,1001", 1008),
    ("-e cpu-clock/call-graph=dwarf,stack-size=1001/u", 1008),
    ("-e cpu-clock/call-graph=dwarf,stack-size=65535/u", 65528)])
def test_the_size_of_a_stack_copy_is_rounded_to_words(options, size):
    perf_sf("record", *options.split(), "true")
    assert re.search(rf"sample_stack_user: {size}\b", perf("evlist", "-v").stdout)


@pytest.mark.parametrize("size, fits", [(60000, True), (70000, False)])
def test_a_command_line_that_a_pipe_has_no_room_for_is_reported(size, fits):
    command = "sh", "-c", f"exec {service()} spin 30", "x" * size
    record(*USER, *command)
    for result in (record(*USER, "-o", "-", *command, text=False),
                   perf_sf("export", "--to", "perf", "-o", "-", text=False)):
        assert (b"the command line is left out" in result.stderr) != fits
        Path("piped.data").write_bytes(result.stdout)
        assert under("compute", samples("piped.data"))
        assert ("x" * size in perf_sf("report", "--header-only", "-i", "piped.data").stdout) == fits


def test_another_users_process_is_refused_in_plain_words(as_nobody):
    with running(service(), "spin", FOR_EVER) as target:
        said = as_nobody("-p", target.pid, "true").stderr
    assert said.startswith(f"perf-sf: cannot record process {target.pid}: the process is another")


def test_doctor_advises_only_settings_that_would_change(as_nobody):
    said = as_nobody(command="doctor").stdout
    assert re.search(r"kernel symbols +no .*\n.* kernel.perf_event_paranoid=1\n", said)
    assert "hides addresses (kptr_restrict is 0)" not in said
    for name, value in re.findall(r"kernel\.(\w+)=(\d+)", said):
        assert Path("/proc/sys/kernel", name).read_text().strip() != value
