"""Script frames: how many samples have them, how many are wrong, and what they cost."""
import os
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import NOBODY_OPTIONS, PERF_SF, in_env, run
from measure import ROUNDS, Median, Row, take_turns
from scripts import ALTERNATE, alternation, interpreter

SECONDS = 1
PYTHON = interpreter("system")
# The machine's speed varies by more than the cost. So the program says how much of its time went
# into rounds that nothing interrupted, and all other CPU time counts as cost.
TIMED_WORK = """
import sys, time
seconds, sys.argv[1] = float(sys.argv[1]), "0"
from alternate import Parser, encode
parser, clock, useful, usual = Parser(), time.perf_counter, 0, 2e-6
last = clock()
while useful < seconds:
    parser.feed()
    encode()
    now = clock()
    usual += (now - last - usual) / 64 if now - last < 3 * usual else 0
    useful += now - last if now - last < 3 * usual else usual
    last = now
"""


def recorders():
    own = ["./perf-sf", "record", "-N", "-e", "cpu-clock", "-F", 997, "--"]
    spy = [shutil.copy(in_env("samplers", "py-spy"), "."), "record", "--native", "-r", 997, "-f",
           "raw", "-o", "spy.txt", "--"]
    austin = [shutil.copy(in_env("samplers", "austin"), "."), "-i", 1003, "-o", "austin.txt"]
    return {"perf-sf": own, "py-spy": spy, "Austin": austin}


def cpu_time(command, user):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*command, check=False, timeout=20, env={"HOME": os.getcwd(), "PATH": os.defpath}, **user)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2])


def costs(user):
    """The CPU time that each adds, less what it takes for a short run."""
    def for_a_second(recorder, hangs=0):
        try:
            short, long = (cpu_time([*recorder, PYTHON, "-S", "-c", TIMED_WORK, seconds], user)
                           for seconds in (0.1, 0.1 + SECONDS))
        except subprocess.TimeoutExpired:
            # py-spy sometimes never ends, and then its round is taken again.
            if hangs == ROUNDS or "./py-spy" not in recorder:
                raise
            return for_a_second(recorder, hangs + 1)
        return [long - short]

    commands = recorders()
    (alone,), *others = take_turns(for_a_second, [[], *commands.values()])
    return {name: Median(ratio - 1 for ratio in (own / alone).rounds)
            for name, (own,) in zip(commands, others)}


def spys_mistakes():
    lines = [line.rsplit(" ", 1) for line in Path("spy.txt").read_text().splitlines()]
    wrong = sum(int(count) for stack, count in lines if re.search("encode.*crc32", stack))
    return wrong, sum(int(count) for _, count in lines)


def rows_for(who, user, target):
    added = costs(user)
    share, wrong = alternation("-f")
    yield Row(f"{who}: samples with script frames; wrong stacks", f"{share:.1%}; {len(wrong)}",
              "py-spy: {} wrong of {}".format(*spys_mistakes()), "99%; 0",
              share >= 0.99 and not wrong)
    yield Row(f"{who}: added CPU time at 997 Hz", f"{added['perf-sf']:.1%}",
              f"py-spy {added['py-spy']:.0%}, Austin {added['Austin']:.0%}", f"{target:.0%}",
              added["perf-sf"] <= target)


def rows():
    for who, user, target in ("root", {}, 0.03), ("ordinary user", NOBODY_OPTIONS, 0.06):
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o777)
            os.chdir(folder)
            shutil.copy(PERF_SF, ".")
            shutil.copy(ALTERNATE, ".")
            yield from rows_for(who, user, target)
