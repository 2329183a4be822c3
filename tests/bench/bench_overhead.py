"""What recording at 10 kHz costs: the workload's extra CPU time, and the recorder's own."""
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import programs
from harness import PERF_SF, need_tool
from measure import Median, Row, run_once, take_turns

ROUNDS = 9
PEER = "perf record -g"
# The shell's figures have milliseconds, and count the workload's children.
TIMED = "bash", "-c", 'TIMEFORMAT="%3U %3S"; { time "$@" 2>&1; } 2>workload-time', "bash"


def recorders():
    common = "record", "-e", "cpu-clock", "-F", 10000, "-o", "run.data"
    # Without --no-buildid, perf would go on to read its whole recording back.
    perf = need_tool("perf"), *common, "--no-buildid"
    ours = PERF_SF, *common, "--no-script-frames"
    return {None: (), PEER: (*perf, "-g", "--"),
            "perf record --call-graph dwarf,32768": (*perf, "--call-graph", "dwarf,32768", "--"),
            "user": (*ours, "--unwinder", "user", "--"),
            **({"bpf": (*ours, "--unwinder", "bpf", "--")} if os.geteuid() == 0 else {})}


def cpu_times(command):
    """Those of both, of the workload, and of the recorder."""
    both = run_once(*command).cpu
    Path("run.data").unlink(missing_ok=True)
    workload = sum(map(float, Path("workload-time").read_text().split()))
    return both, workload, both - workload


def side_by_side(ours, theirs, command):
    """
    Our CPU time over theirs, workload included. Both workloads take turns on one core, a few
    milliseconds at a time, so a change in the machine's speed hits them alike.
    """
    pinned = "taskset", "-c", min(os.sched_getaffinity(0)), *command

    def cpu_time(recorder, folder):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "run.data").unlink(missing_ok=True)
        return run_once(*recorder, *pinned, cwd=folder).cpu

    with ThreadPoolExecutor(2) as pool:
        rounds = [list(pool.map(cpu_time, (ours, theirs), ("ours", "theirs")))
                  for _ in range(ROUNDS)]
    return Median(own / peer for own, peer in rounds)


def rows():
    default = "bpf" if os.geteuid() == 0 else "user"
    for name, command in [("python3", programs.python(24)), ("g++", programs.compiler(1)),
                          ("threaded C++", programs.threads(10))]:
        commands = [(*recorder, *TIMED, *command) for recorder in recorders().values()]
        times = dict(zip(recorders(), take_turns(cpu_times, commands, ROUNDS)))
        _, alone, _ = times.pop(None)
        yield Row(f"{name} alone, CPU time", f"{alone:.2f} s")
        for recorder, (both, workload, own) in times.items():
            text = f"workload {workload / alone:.2f} times, recorder {own:.3f} s"
            ratio = both / times[PEER][0]
            if recorder.startswith("perf"):
                yield Row(f"{name} under {recorder}", "", text)
            else:
                yield Row(f"{name}, unwinder {recorder}", f"{text}; together {ratio:.2f} of {PEER}",
                          "", *(("1.00", ratio <= 1) if recorder == default else ()))
        ratio = side_by_side(recorders()[default], recorders()[PEER], command)
        yield Row(f"{name}, unwinder {default}, side by side with {PEER}", f"{ratio:.2f} of it", "",
                  "1.00", ratio <= 1)
