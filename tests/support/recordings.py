"""What the recorder's tests share. They read recordings with stock perf, which is independent."""
import contextlib
import errno
import os
import re
import signal
import subprocess
import time
from collections import namedtuple
from pathlib import Path

from harness import PERF_SF, compiled, lacking, need_root, perf, perf_sf

USER = ("--unwinder", "user")
FIELDS = "comm,pid,tid,time,period,event,ip,sym"
Sample = namedtuple("Sample", "comm pid tid time period event functions")
# A thread that has been reaped, and still runs, has the ids -1.
HEADING = re.compile(r"\s*(.+?) +(-?\d+)/(-?\d+) +([\d.]+): +(\d+) +(\S+):")


def service():
    return compiled("gcc", "-O1", "-g", "-pthread", "service.c", name="service")


def record(*arguments, **options):
    return perf_sf("record", *arguments, **options)


def parse_samples(text):
    result = []
    for line in text.splitlines():
        if line.startswith("\t"):
            result[-1].functions.append(line.split(None, 1)[1])
        elif line:
            comm, pid, tid, when, period, event = HEADING.match(line).groups()
            result.append(Sample(comm, int(pid), int(tid), float(when), int(period), event, []))
    return result


def samples(path="perf.data"):
    return parse_samples(
        perf("script", "-f", "-i", path, "--no-inline", "--max-stack=8000", "-F", FIELDS).stdout)


def own_samples(*options):
    return parse_samples(perf_sf("script", "--no-inline", "-F", FIELDS, *options).stdout)


def under(function, found):
    return [sample for sample in found if function in sample.functions]


def milliseconds(found):
    return sum(sample.period for sample in found) / 1e6


def written(summary):
    return int(re.search(r"wrote (\d+) sample", summary)[1])


def lost(summary):
    match = re.search(r"(\d+) samples were lost", summary)
    return int(match[1]) if match else 0


def make_faults(target):
    """Gives a churning service work, and returns its page faults in do_task() so far."""
    print(file=target.stdin, flush=True)
    return int(target.stdout.readline())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


@contextlib.contextmanager
def running(*command, **options):
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen([str(word) for word in command], **{**pipes, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def recorder(*arguments, **options):
    """A recorder that has begun to sample: only then does its file appear."""
    with running(PERF_SF, "record", *arguments, **options) as process:
        wait_until(lambda: Path("perf.data").exists() or process.poll() is not None)
        yield process


def stop(process):
    def has_stopped(task):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return ") T " in (task / "stat").read_text()

    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: all(map(has_stopped, Path(f"/proc/{process.pid}/task").iterdir())))


def finish(process, status=0):
    """Waits for a recorder to end, and returns what it said."""
    said = process.communicate(timeout=60)[1]
    assert process.returncode == status and "Sanitizer" not in said, said
    return said


def remove_cgroup(folder):
    """False while it is in use, which it still is for a moment after it lists no process."""
    try:
        folder.rmdir()
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
    return not folder.exists()


@contextlib.contextmanager
def own_cgroup():
    need_root()
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if "perf_event" in mount[3].split(",")]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        lacking("needs a cgroup file system that it may write")
    folder = Path(roots[0], f"perf-sf-test-{os.getpid()}")
    folder.mkdir()
    yield folder
    wait_until(lambda: remove_cgroup(folder))
