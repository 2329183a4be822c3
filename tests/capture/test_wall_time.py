"""--off-cpu against each thread's own clocks, and the kernel's count of its time in the queue."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import IN_GUEST, PERF_SF, WORKLOADS, need_root, perf, perf_sf, python
from recordings import lost, record, running
from scripting import with_tracefs
from stacks import Stacks, marked_lines
from waits import STATES, accounts, costs_by, times_by_thread, waits_program

MSEC = 10**6
# An emulator is slow enough for the kernel's own work on a switch to matter.
TOLERANCE = 0.1 if IN_GUEST else 0.02
# A sleep's timer starts before its thread has left the CPU.
SLEPT_MSEC = MSEC * (1 - TOLERANCE)


def record_waits(unwinder, *arguments):
    command = PERF_SF, "record", "--off-cpu", "--unwinder", unwinder, waits_program(), *arguments
    return accounts(with_tracefs(*command).stdout)


def check_totals(threads, sees_wakes=True):
    wall = times_by_thread("wall")
    states = {state: times_by_thread(state) for state in STATES}
    for own in threads.values():
        assert own.inner * (1 - TOLERANCE) <= wall[own.tid] <= own.outer * (1 + TOLERANCE)
        assert sum(times.get(own.tid, 0) for times in states.values()) == wall[own.tid]
        # The thread reads its figures before it has ended.
        unknown = own.outer * (1 + TOLERANCE) - own.inner
        queued = states["runnable"].get(own.tid, 0)
        assert queued <= own.runnable + unknown
        assert not sees_wakes or queued >= own.runnable - own.outer * TOLERANCE
        assert states["on-cpu"].get(own.tid, 0) >= own.cpu - own.outer * TOLERANCE


@pytest.fixture(scope="module")
def mixed_recording(tmp_path_factory):
    need_root()
    path = tmp_path_factory.mktemp("mix") / "perf.data"
    return path, accounts(record("--off-cpu", "-o", path, waits_program(), "mix", 300).stdout)


@pytest.fixture
def mix(mixed_recording):
    shutil.copy(mixed_recording[0], ".")
    return mixed_recording[1]


@pytest.mark.guest
def test_each_wait_knows_its_cause_and_the_times_add_up(unwinder):
    threads = record_waits(unwinder, "mix", 300)
    check_totals(threads, sees_wakes=unwinder == "bpf")
    blocked = costs_by("sym", "off-cpu", "--tid", threads["mixed"].tid)
    assert blocked["sleep_once"] >= 300 * SLEPT_MSEC and blocked["sleep_often"] >= 30 * SLEPT_MSEC
    wakers = costs_by("waker", "off-cpu", "--tid", threads["mixed"].tid)
    # Recent kernels report the tracepoint only while a recorded thread is on the CPU, and some
    # hide a few wake-ups from BPF too.
    assert unwinder == "user" or wakers["[timer]"] >= 25 * MSEC
    assert wakers.get("[timer]", 0) + wakers.get("[unknown]", 0) >= 330 * SLEPT_MSEC
    wakers = costs_by("waker", "off-cpu", "--tid", threads["waiter"].tid)
    assert max(wakers, key=wakers.get) == f"holder (tid {threads['holder'].tid}) in hold_lock"


def test_threads_that_queue_for_one_cpu(unwinder):
    threads = record_waits(unwinder, "queue", 150)
    check_totals(threads, sees_wakes=unwinder == "bpf")
    delays = perf_sf("script", "sched-delay").stdout
    for name, own in threads.items():
        total = float(re.search(rf"{name}:{own.tid} +\d+ +([\d.]+)", delays)[1]) * MSEC
        assert 150 * MSEC < total <= times_by_thread("runnable")[own.tid] + MSEC


def test_lost_samples_lose_no_time():
    need_root()
    result = record("--off-cpu", "--unwinder", "user", "-m", "64K", waits_program(), "switch", 3000)
    wall = times_by_thread("wall")
    assert lost(result.stderr) and "[wait with no stack]" in costs_by("sym", "off-cpu")
    for own in accounts(result.stdout).values():
        assert own.inner * 0.98 <= wall[own.tid] <= own.outer * 1.02


@pytest.mark.guest
def test_an_ordinary_user_gets_totals_and_long_waits(as_nobody):
    """A stack is read while its wait lasts, and two waits begin while the recorder is starting."""
    shutil.copy(waits_program(), ".")
    result = as_nobody("--off-cpu", "./waits", "mix", 800)
    threads = accounts(result.stdout)
    check_totals(threads, sees_wakes=False)
    assert "wakers need root" in result.stderr
    stacks = Stacks("-f", "-e", "off-cpu")
    assert stacks.count("^mixed;.*;run;compute_and_sleep;sleep_once;") >= 800 * SLEPT_MSEC
    assert stacks.count(r"^mixed;\[waits under 10 ms\]$") >= 10 * MSEC
    assert stacks.count("^waiter;.*;run;wait_for_holder;take_lock;") >= 100 * MSEC
    assert not stacks.count("truncated")


def test_a_thread_that_sleeps_throughout_counts_from_the_start():
    need_root()
    with running("cat") as target:
        target.stdin.write("\n")
        target.stdin.flush()
        target.stdout.readline()
        record("--off-cpu", "-p", target.pid, "--duration", 0.3)
    assert times_by_thread("wall")[target.pid] >= 300 * MSEC


def test_files_of_a_rotation_share_the_time():
    need_root()
    script = f"{waits_program()} mix 300; until [ $(ls | wc -l) -gt 2 ]; do sleep 0.05; done"
    threads = accounts(record("--off-cpu", "--switch-output=100ms", "sh", "-c", script).stdout)
    files = [word for path in Path().glob("perf.data.*") for word in ("-i", path)]
    own = threads["holder"]
    total = sum(costs_by("comm", "wall", "--tid", own.tid, *files).values())
    assert len(files) > 4 and own.inner * 0.98 <= total <= own.outer * 1.02


def long_sleep(tid):
    """Its start and end in nanoseconds, as stock perf shows it."""
    text = perf("script", "-G", "--ns", "-F", "tid,time,period,event").stdout
    length, end = max((int(period), int(time.replace(".", ""))) for time, period in
                      re.findall(rf"\b{tid} +(\d+\.\d+): +(\d+) +offcpu-time", text))
    return end - length, end


def seconds(*times):
    return ",".join(f"{time // 10**9}.{time % 10**9:09}" for time in times)


def test_a_wait_is_cut_at_the_edges_of_a_selection(mix):
    tid = mix["holder"].tid
    start, end = long_sleep(tid)
    inside = seconds(start + 50 * MSEC, start + 80 * MSEC)
    two = f"{seconds(start + 70 * MSEC, start + 90 * MSEC)} {seconds(end - MSEC, end)} {inside}"
    assert costs_by("sym", "off-cpu", "--tid", tid, "--time", inside) == {"sleep_once": 30 * MSEC}
    assert costs_by("sym", "wall", "--tid", tid, "--time", two) == {"sleep_once": 41 * MSEC}
    wakers = costs_by("waker", "off-cpu", "--tid", tid)
    assert costs_by("waker", "off-cpu", "--tid", tid, "--time", two) == {
        max(wakers, key=wakers.get): 41 * MSEC}
    parts = [sum(costs_by("comm", "wall", "--time", f"25%/{n}").values()) for n in (1, 2, 3, 4)]
    assert sum(parts) == sum(costs_by("comm", "wall").values())
    slices = sorted(costs_by("time", "off-cpu", "--tid", tid, "--time-quantum", "20ms").values())
    assert slices[-10:] == [20 * MSEC] * 10 and sum(slices) == times_by_thread("off-cpu")[tid]
    totals = python("-c", f"""import perfsf
whole = perfsf.load()
for part in whole.filter(time="{two}"), perfsf.load(time="{two}"):
    print(sum(cost.self for cost in part.filter(tids={tid}).functions("wall")))
print(sum(whole.columns()["value"]))""").stdout.split()
    assert list(map(int, totals)) == [41 * MSEC, 41 * MSEC, sum(parts)]


def test_every_view_names_the_function_that_chose_to_wait(mix):
    holder, waiter = mix["holder"].tid, mix["waiter"].tid
    lines = costs_by("srcline", "off-cpu", "--tid", holder)
    assert Path(max(lines, key=lines.get)).name in marked_lines(WORKLOADS / "waits.c", "sleep */")
    assert Stacks("-e", "wall").count() == sum(costs_by("comm", "wall").values())
    assert Stacks("-e", "off-cpu", "--wakers").count(
        r"^waiter;.*;take_lock;.*;\[woken by holder\];.*;hold_lock;.*;try_to_wake_up$") > 100 * MSEC
    assert costs_by("sym", "off-cpu", "--tid", waiter, "--wakers") == costs_by(
        "sym", "off-cpu", "--tid", waiter)
    assert costs_by("sym", "waker", "--tid", holder)["hold_lock"] > 100 * MSEC
    annotated = json.loads(perf_sf("annotate", "--json", "-e", "off-cpu", "sleep_once").stdout)
    assert str(costs_by("sym", "off-cpu")["sleep_once"]) in json.dumps(annotated)
    assert "out of order" not in perf("report", "--stdio", "-g", "none").stderr


SCRIPT = ("sleep 0.3 & sleep 0.01 & wait; sh -c 'sleep 0.1; exit 7'; "
          "sh -c 'sleep 0.1; kill $$'; exit 3")


def processes(*options):
    return json.loads(perf_sf("report", "--processes", "--json", *options).stdout)["processes"]


def test_the_tree_of_processes_and_the_chain_that_the_end_waited_for():
    assert record("sh", "-c", SCRIPT, check=False).returncode == 3
    root, *others = processes()
    by_command = {process["cmdline"]: process for process in others}
    long, short = by_command["sleep 0.3"], others[1]
    assert (root["cmdline"], root["depth"], root["exit_status"]) == (f"sh -c {SCRIPT}", 0, 3)
    assert long["parent"] == root["pid"] and 300 * MSEC <= long["wall"] < root["wall"]
    assert long["critical"] == (long["start"] + long["wall"] > short["start"] + short["wall"])
    assert [process["critical"] for process in others[2:]] == [True] * 4
    assert [process["depth"] for process in others] == [1, 1, 1, 2, 1, 2]
    # Before Linux 6.15, the status of a child may be gone before it is read.
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 15):
        assert (others[2]["exit_status"], others[4]["signal"]) == (7, 15)
    assert re.search(r"\d  [* ]   sleep 0\.3\n", perf_sf("report", "--processes").stdout)
    perf_sf("export", "-o", "copy.data")
    assert processes("-i", "copy.data") == [root, *others]


def test_command_lines_tell_runs_apart_and_can_be_left_out():
    program = waits_program()
    script = f"{program} queue 10; {program} queue 30; true hunter2"
    record("-e", "cpu-clock", "sh", "-c", script)
    costs = costs_by("cmdline", "cpu-clock")
    assert costs[f"{program} queue 30"] > costs[f"{program} queue 10"] > 20 * MSEC
    assert processes()[0]["cpu_with_children"] == sum(costs.values())
    record("-e", "cpu-clock", "--no-cmdline", "sh", "-c", script)
    assert not re.search(b"hunter2|queue", Path("perf.data").read_bytes())
    assert "waits" in costs_by("cmdline", "cpu-clock")


def test_waits_that_began_before_sampling_have_wakers():
    need_root()
    record("--off-cpu", "--unwinder", "bpf", "-D", 200, "sh", "-c",
           "sleep 0.9 & sleep 0.95 & sleep 1; wait")
    wakers = costs_by("waker", "off-cpu")
    exits = [time for waker, time in wakers.items() if re.match(r"sleep .* in do_exit", waker)]
    assert min(wakers["[timer]"], sum(exits)) > 300 * MSEC


def test_each_file_of_a_rotation_has_the_command_line():
    code = "import threading, time; threading.Thread(target=input).start(); print(flush=True)"
    with running("python3", "-c", code) as target:
        target.stdout.readline()
        record("--off-cpu", "-p", target.pid, "--duration", 0.5, "--switch-output=200ms")
    lines = [processes("-i", path)[0]["cmdline"] for path in Path().glob("perf.data.*")]
    assert len(lines) > 1 and all(line.endswith(code) for line in lines)


def test_the_tree_of_processes_takes_no_selection(mix):
    result = perf_sf("report", "--processes", "--comms", "ld", check=False)
    assert result.returncode and "--processes draws the whole tree" in result.stderr


@pytest.mark.parametrize("name", ["sched-delay", "syscall-counts", "syscall-latency"])
def test_a_handler_explains_itself_without_a_recording(name):
    assert "perf-sf record" in perf_sf("script", name, "--help").stdout
