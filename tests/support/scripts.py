"""Programs in Python and Lua, and what recordings of them say."""
import re

from harness import WORKLOADS, in_env, perf_sf
from stacks import Stacks, since

PYTHONS = ["python-3.9", "python-3.10", "system", "python-3.12", "python-3.13.1", "python-3.13t",
           "python-3.14", "python-3.14t", "python-3.15"]
ALTERNATE = WORKLOADS / "alternate.py"


def interpreter(release):
    return "/usr/bin/python3" if release == "system" else in_env(release, "python")


def alternation(*options):
    """The share of the loop's samples that have script frames, and the stacks that are wrong.

    The native leaf tells which function was running.
    """
    stacks = Stacks("--frames", "all", *options)
    wrong = [stack for stack in stacks.counts
             if ("crc32" in stack and ";encode" in stack) or
             (re.search("strhex|hexlify", stack) and ";Parser.feed" in stack) or
             re.search("feed.*;encode|;encode.*feed", stack)]
    assert stacks.count("crc32") > 50, stacks.counts
    return stacks.count("<module>") / stacks.count("<module>|_PyEval_EvalFrameDefault"), wrong


def in_the_loop():
    """Options that leave the start out, since load decides how soon a thread is traced."""
    return since(r"Parser\.feed")


def gaps():
    """The counts of the samples without script frames, by cause."""
    said = re.search("without script frames: (.*)", perf_sf("script", "-F", "pid").stderr)
    return {cause: int(count) for count, cause in re.findall(r"(\d+) ([^;]+)", said[1])} \
        if said else {}
