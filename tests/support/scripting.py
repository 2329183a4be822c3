"""What the tests of script, its handlers and tracepoints share."""
import os
import textwrap
from itertools import zip_longest
from pathlib import Path

from harness import SANITIZED, compiled, lacking, need_root, need_tool, perf, perf_sf, run

PERF_SCRIPTS = Path("/usr/lib/perf-core/scripts/python")

if SANITIZED:
    # LeakSanitizer cannot see into the pools of Python's own allocator.
    os.environ["PYTHONMALLOC"] = "malloc"


def with_tracefs(*command, **options):
    """Runs a command in a mount namespace of its own that has tracefs."""
    need_root()
    mount = 'mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing'
    return run(need_tool("unshare"), "--mount", "sh", "-ec", mount + '; exec "$@"', "sh", *command,
               **options)


def system_calls():
    return compiled("gcc", "-O2", "-g", "system-calls.c", name="system-calls")


def spinning():
    """A command that ends by itself, and whose every frame perf can follow and name."""
    flags = "-O1", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"
    return compiled("gcc", *flags, "spin-inlined.c", name="spin-inlined")


def write_script(text, name="handlers.py"):
    Path(name).write_text(textwrap.dedent(text))
    return name


def perfs_script(name):
    if not (PERF_SCRIPTS / name).exists():
        lacking(f"perf's {name} is not installed")
    return PERF_SCRIPTS / name


def both(recording, *options):
    """The output of perf-sf script and of perf script."""
    return [tool("script", "-f", "-i", recording, *options).stdout for tool in (perf_sf, perf)]


def assert_same_as_perf(recording, *options):
    ours, theirs = both(recording, *options)
    assert ours
    for line, perfs_line in zip_longest(ours.split("\n"), theirs.split("\n")):
        assert line == perfs_line, f"\nours: {line!r}\nperf: {perfs_line!r}"
