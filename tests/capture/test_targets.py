"""perf-sf record on what is already running, over long runs, off the CPU, and on tracepoints."""
import os
import re
import resource
import shutil
import signal
from pathlib import Path

import pytest

from harness import PERF_SF, need_root, perf, perf_sf, refusal, run
from recordings import (USER, finish, lost, make_faults, milliseconds, record, recorder, running,
                        samples, service, under, wait_until, written)
from rotation import finished_files


@pytest.fixture(params=["user", "bpf"])
def unwinder(request):
    if request.param == "bpf":
        need_root()
    return "--unwinder", request.param


@pytest.mark.guest
def test_attaches_to_threads_that_keep_starting_threads(unwinder):
    def few_descriptors():
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, most))
    with running(service(), "churn", 100) as target:
        target.stdout.readline()
        with recorder(*unwinder, "-e", "page-faults:u", "-c", 1, "-p", target.pid,
                      preexec_fn=few_descriptors) as process:
            faults = make_faults(target)
            target.stdin.close()
            said = finish(process)
    found = [sample for sample in samples() if sample.functions[0] == "do_task"]
    assert faults - lost(said) <= len(found) <= faults
    assert under("start_thread", found) == found
    assert {sample.comm for sample in found} == {"service"}


def test_attaches_to_one_thread():
    with running(service(), "churn", 0) as target:
        target.stdout.readline()
        with recorder(*USER, "-e", "context-switches", "-c", 1, "-t", target.pid) as process:
            make_faults(target)
            process.send_signal(signal.SIGTERM)
            finish(process)
        assert target.poll() is None
    assert {sample.tid for sample in samples()} == {target.pid}


def test_attaches_inside_other_namespaces():
    need_root()
    os.mkdir("private")
    script = f"mount -t tmpfs none private; cp {service()} private; exec private/service churn 0"
    with running("unshare", "-mp", "--kill-child", "sh", "-c", script) as target:
        target.stdout.readline()
        pid = Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text().strip()
        with recorder("-e", "page-faults:u", "-c", 1, "-p", pid) as process:
            make_faults(target)
            target.stdin.close()
            finish(process)
    assert not os.listdir("private")
    assert "start_thread;run_task;do_task" in perf_sf("export", "--to", "folded", "-o", "-").stdout


@pytest.mark.guest
def test_a_cgroup_with_members_old_and_new(cgroup, unwinder):
    with (running(service(), "churn", 0) as member, running(service(), "churn", 0) as joiner,
          running(service(), "churn", 0) as outsider):
        for target in (member, joiner, outsider):
            target.stdout.readline()
        (cgroup / "cgroup.procs").write_text(str(member.pid))
        with recorder(*unwinder, "-e", "page-faults:u", "-c", 1, "-aG", cgroup.name) as process:
            (cgroup / "cgroup.procs").write_text(str(joiner.pid))
            for target in (member, joiner, outsider):
                make_faults(target)
            process.send_signal(signal.SIGINT)
            finish(process)
    found = samples()
    assert {sample.pid for sample in found} == {member.pid, joiner.pid}
    assert {sample.pid for sample in under("run_task", found)} == {member.pid, joiner.pid}


def test_chosen_cpus_of_a_cgroup(cgroup):
    first, last = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
    script = (f"echo $$ > {cgroup}/cgroup.procs; taskset -c {first} {service()} spin 20; "
              f"taskset -c {last} {service()} spin 20")
    record(*USER, "-C", last, "-G", cgroup.name, "sh", "-c", script)
    assert set(perf("script", "-F", "cpu").stdout.split()) == {f"[{last:03}]"}
    assert under("main", under("compute", samples()))
    assert "'9999'" in refusal("record", "-C", 9999, "-G", cgroup.name, "true")
    assert "absent" in refusal("record", "-G", f"{cgroup.name}/absent", "true")


def test_an_empty_cgroup_is_the_reason_for_no_samples(cgroup):
    assert "has no processes" in record(*USER, "-G", cgroup.name, "true").stderr


def off_cpu(found):
    return [sample for sample in found if sample.event == "offcpu-time"]


@pytest.mark.guest
def test_time_on_and_off_the_cpu(unwinder):
    need_root()
    waited = float(record(*unwinder, "--off-cpu", service(), "lock", 150).stdout)
    found = under("compute_then_wait", samples())
    # The program's own figure includes any time for which it was preempted.
    assert 200 < milliseconds(under("wait_for_lock", off_cpu(found))) <= waited
    computing = under("compute", found)
    on_cpu = [sample for sample in computing if sample.event != "runnable"]
    assert not off_cpu(computing) and milliseconds(on_cpu) == pytest.approx(150, rel=0.3)


def test_waits_that_outlast_the_recording_at_both_ends():
    need_root()
    with running(service(), "churn", 3) as target:
        target.stdout.readline()
        record(*USER, "--off-cpu", "-p", target.pid, "--duration", 0.5)
    waits = under("start_thread", under("wait_for_lock", off_cpu(samples())))
    assert len({sample.tid for sample in waits}) == 3
    assert all(100 < milliseconds([sample]) < 5000 for sample in waits)


@pytest.mark.parametrize("when", ["150ms", "12K"])
def test_each_rotated_file_is_complete(when):
    with running(PERF_SF, "record", *USER, "--all-user", f"--switch-output={when}", service(),
                 "spin", 600000) as process:
        wait_until(lambda: len(finished_files()) >= 3)
        process.send_signal(signal.SIGTERM)
        said = finish(process)
    files = [samples(path) for path in finished_files()]
    assert len(files) >= 3 and f"{len(files)} files" in said and not Path("perf.data").exists()
    assert sum(map(len, files)) == written(said)
    for found in files[1:-1]:
        assert len(under("main", found)) >= len(found) - 2
        assert {sample.comm for sample in found} <= {"service"}


def test_rotation_on_a_signal_keeps_the_newest_files():
    with recorder(*USER, "--switch-output", "--switch-max-files", 2, "cat") as process:
        seen = set()
        for _ in range(3):
            process.send_signal(signal.SIGUSR2)
            wait_until(lambda: set(finished_files()) - seen)
            seen.update(finished_files())
        assert "4 files" in finish(process)
    assert len(finished_files()) == 2 and finished_files()[0] == max(seen)


def with_tracefs(script):
    """Runs a script where tracefs is mounted, which it is not outside."""
    need_root()
    return run("unshare", "-m", "sh", "-ec",
               f"mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing\n"
               f"{script}")


@pytest.mark.parametrize("output", ["-o perf.data", "-o - > perf.data"])
@pytest.mark.guest
def test_tracepoints_are_counted_exactly_and_filtered(output):
    said = with_tracefs(f"{PERF_SF} record -e syscalls:sys_enter_getpgid --filter 'pid < 40' "
                        f"--filter 'pid >= 10' -e 'syscalls:sys_exit_getpg[i]d' {output} "
                        f"{service()} calls 200").stderr
    found = samples()
    events = [sample.event for sample in under("main", under("make_calls", found))]
    assert not lost(said) and len(found) == 230 and "unwinder user" in said
    assert events.count("syscalls:sys_enter_getpgid") == 30
    assert events.count("syscalls:sys_exit_getpgid") == 200
    assert re.findall(r"pid: 0x(\w+)", perf("script", "-G").stdout) == [
        f"{number:08x}" for number in range(10, 40)]


def test_a_flood_of_tracepoints_is_stored_or_reported():
    said = with_tracefs(f"{PERF_SF} record -m 256K -e syscalls:sys_enter_getpgid "
                        f"{service()} calls 5000").stderr
    assert written(said) + lost(said) == 5000
    assert len(perf("script", "-G").stdout.splitlines()) == written(said)


def test_a_filter_is_the_reason_for_no_samples():
    said = with_tracefs(f"{PERF_SF} record -e syscalls:sys_enter_getpgid --filter 'pid == 99' "
                        f"{service()} calls 5").stderr
    assert "never passed the filter 'pid == 99'" in said


def test_a_bad_filter_is_named():
    said = with_tracefs(f"! {PERF_SF} record -e syscalls:sys_enter_getpgid --filter 'x ==' true")
    assert "refuses the filter 'x =='" in said.stderr and not os.listdir()


@pytest.mark.guest
def test_uprobes_have_whole_stacks():
    shutil.copy(service(), "service")
    offset = re.search(r"(\w+) t probed\n", run("nm", "service").stdout)[1]
    name, table = f"perf_sf_{os.getpid()}/probed", "/sys/kernel/tracing/uprobe_events"
    with_tracefs(f"echo 'p:{name} {Path.cwd()}/service:0x{offset}' >> {table}\n"
                 f"trap \"echo '-:{name}' >> {table}\" EXIT\n"
                 f"{PERF_SF} record -e {name.replace('/', ':')} ./service calls 100")
    innermost = [sample.functions[:3] for sample in samples()]
    assert innermost == [["probed", "make_calls", "main"]] * 100
