"""Measuring commands, and the rows that a benchmark reports."""
import os
import statistics
import subprocess
import tempfile
import time
from collections import namedtuple

from harness import need_tool

ROUNDS = 5

Usage = namedtuple("Usage", "cpu wall peak_mb")
# Three texts and a verdict: True, False, or None for a row that has no target.
Row = namedtuple("Row", "what ours peer target met", defaults=("", "", None))


class Median(float):
    """The median of some rounds. It is printed with half of their range, as in 1.20±0.05."""

    def __new__(cls, rounds):
        rounds = list(rounds)
        self = super().__new__(cls, statistics.median(rounds))
        self.rounds = rounds
        return self

    def __format__(self, spec):
        return f"{float(self):{spec}}±{(max(self.rounds) - min(self.rounds)) / 2:{spec}}"

    def __truediv__(self, other):
        """Two figures are divided round by round, which cancels a slow spell of the machine."""
        others = other.rounds if isinstance(other, Median) else [other] * len(self.rounds)
        return Median(own / each for own, each in zip(self.rounds, others, strict=True))


def take_turns(attempt, subjects, rounds=ROUNDS):
    """
    Calls attempt(subject) for each subject in each round. It returns a tuple of numbers, and so
    each subject gets a list of medians. A subject for which it returns None gets None.
    """
    results = [[] for _ in subjects]
    for _ in range(rounds):
        for subject, own in zip(subjects, results):
            if None not in own:
                own.append(attempt(subject))
    return [None if None in own else list(map(Median, zip(*own))) for own in results]


def run_once(*command, timeout=120, **options):
    """What one run used, or None after a time-out."""
    # A child of this interpreter would inherit its peak memory; one of time(1) does not.
    with tempfile.NamedTemporaryFile("r") as peak:
        wrapped = [need_tool("time"), "-f%M", "-o", peak.name, "timeout", timeout, *command]
        start = time.perf_counter()
        child = subprocess.Popen(map(str, wrapped), stdin=subprocess.DEVNULL,
                                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode == 124:
            return None
        assert child.returncode == 0, f"{command} exited {child.returncode}"
        return Usage(usage.ru_utime + usage.ru_stime, wall, int(peak.read()) / 1024)


def measure_each(*commands, rounds=ROUNDS, **options):
    """The commands take turns. Each gets a Usage of medians, or None after a time-out."""
    results = take_turns(lambda command: run_once(*command, **options), commands, rounds)
    return [result and Usage(*result) for result in results]


def measure(*command, **options):
    return measure_each(command, **options)[0]
