"""Records a small program, and reads back the names of its samples."""
import os
import re
import shutil
from collections import Counter
from pathlib import Path

from harness import compiled, perf, perf_sf, run


def build(*flags):
    return compiled("gcc", "-O2", "-g", "-fno-builtin", *flags, "symbols-spin.c", name="spin")


def install(program, path="spin"):
    """Replaces the file as a linker does."""
    Path(path).unlink(missing_ok=True)
    shutil.copy(program, path)


def record(*command, options=(), **run_options):
    return perf_sf("record", "-e", "cpu-clock:u", "--unwinder", "user", *options, "--", *command,
                   **run_options)


def perf_record(*command, options=()):
    perf("--buildid-dir", os.environ["PERF_BUILDID_DIR"], "record", "-q", "--no-bpf-event",
         "-e", "cpu-clock:u", "-o", "perf.data", *options, "--", *command)


def leaves(*options):
    """Each sample's function, and the warnings."""
    result = perf_sf("script", "-G", "-F", "ip,sym", *options)
    return [line.split(None, 1)[1] for line in result.stdout.splitlines()], result.stderr


def hottest(*options):
    return Counter(leaves(*options)[0]).most_common(1)[0][0]


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout).group(1)
