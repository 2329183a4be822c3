"""Measuring commands, and the rows that a benchmark reports."""
import os
import subprocess
import tempfile
import time
from collections import namedtuple

from harness import need_tool

Usage = namedtuple("Usage", "cpu wall peak_mb")


def measure(*command, rounds=3, timeout=120, **options):
    """The least CPU time, wall time and peak memory of several runs; None after a time-out."""
    options.setdefault("stdout", subprocess.DEVNULL)
    options.setdefault("stderr", subprocess.DEVNULL)
    runs = []
    for _ in range(rounds):
        # A child of this interpreter would inherit its peak memory; one of time(1) does not.
        with tempfile.NamedTemporaryFile("r") as peak:
            wrapped = [need_tool("time"), "-f%M", "-o", peak.name, "timeout", timeout, *command]
            start = time.perf_counter()
            child = subprocess.Popen(map(str, wrapped), stdin=subprocess.DEVNULL, **options)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode == 124:
                return None
            assert child.returncode == 0, f"{command} exited {child.returncode}"
            runs.append((usage.ru_utime + usage.ru_stime, wall, int(peak.read()) / 1024))
    return Usage(*map(min, zip(*runs)))


# Three texts and a verdict: True, False, or None for a row that has no target.
Row = namedtuple("Row", "what ours peer target met", defaults=("", "", None))
