"""top in a terminal, on a cgroup that runs an interpreter, or a compiler, again and again."""
import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import termios
import time
from pathlib import Path

from harness import PERF_SF, WORKLOADS, need_tool
from measure import Row, take_turns
from recordings import own_cgroup, running

SECONDS = int(os.environ.get("TOP_SECONDS", 60))
TARGETS = {
    "python3": f"while :; do /usr/bin/python3 {WORKLOADS}/py_mix.py; done",
    "g++": f"while :; do /usr/bin/g++ -O2 -c {WORKLOADS}/heavy_tmpl.cpp -o /dev/null; done",
}


@contextlib.contextmanager
def in_terminal(*command):
    pid, terminal = pty.fork()
    if not pid:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        os.execve(command[0], list(map(str, command)), {**os.environ, "TERM": "xterm"})
    try:
        yield pid, terminal
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(terminal)


def watch(terminal, seconds, until=None):
    end, shown = time.monotonic() + seconds, b""
    while (left := end - time.monotonic()) > 0 and not (until and until in shown):
        if select.select([terminal], [], [], left)[0]:
            shown += os.read(terminal, 1 << 16)


def cpu_seconds(pid):
    return sum(int(task.read_text().split()[0])
               for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def megabytes(pid):
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def observe(script, *top):
    """Seconds to a screen with a share on it, percent of a core, and two peaks of memory."""
    with own_cgroup() as cgroup, running(
            "sh", "-c", f"echo $$ >{cgroup}/cgroup.procs; echo; {script} >/dev/null",
            start_new_session=True) as target:
        try:
            target.stdout.readline()
            start = time.monotonic()
            with in_terminal(*top, "-e", "cpu-clock", "-G", cgroup.name) as (pid, terminal):
                watch(terminal, 20, b"%")
                first = time.monotonic() - start
                watch(terminal, SECONDS / 3)
                before, sizes = cpu_seconds(pid), []
                for _ in range(20):
                    watch(terminal, SECONDS / 30)
                    sizes.append(megabytes(pid))
                share = 100 * (cpu_seconds(pid) - before) / (SECONDS * 2 / 3)
                return first, share, max(sizes[:10]), max(sizes[10:])
        finally:
            os.killpg(target.pid, signal.SIGKILL)


def rows():
    for name, script in TARGETS.items():
        (first, share, middle, end), peer = take_turns(lambda top: observe(script, *top), [
            (PERF_SF, "top"), (need_tool("perf"), "top", "-F", 997, "--call-graph", "dwarf")],
            rounds=3)
        yield Row(f"top, {name}: first screen", f"{first:.2f} s", f"perf: {peer[0]:.2f} s",
                  "under 1 s", first < 1)
        yield Row(f"top, {name}: share of a core", f"{share:.1f}%", f"perf: {peer[1]:.1f}%",
                  "under 2%", share < 2)
        yield Row(f"top, {name}: peak memory in the second and last third of {SECONDS} s",
                  f"{middle:.0f}, {end:.0f} MB", f"perf: {peer[2]:.0f}, {peer[3]:.0f} MB",
                  "grows under 10%", end < 1.1 * middle)
