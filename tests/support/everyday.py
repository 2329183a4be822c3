"""Runs the command lines of tests/data/everyday-commands.txt, with either tool as "perf"."""
import os
import re
import shutil
from pathlib import Path

from harness import DATA, PERF_SF, WORKLOADS, need_root, need_tool, run
from recordings import running, service


def commands():
    """Each line, with the section that it is in."""
    section = None
    for line in (DATA / "everyday-commands.txt").read_text().splitlines():
        if heading := re.fullmatch(r"\[(.*)\]", line):
            section = heading[1]
        elif line and line[0] != "#":
            yield section, line


def attempt(line, ours=True, recording=None):
    """Runs the line in the current folder, with tracefs mounted and a process for $PID."""
    need_root()
    Path("bin").mkdir(exist_ok=True)
    for name, path in (("bin/perf", PERF_SF if ours else need_tool("perf")), ("app", service())):
        Path(name).unlink(missing_ok=True)
        Path(name).symlink_to(path)
    if recording:
        shutil.copy(recording, "perf.data")
    environment = {**os.environ, "PATH": f"{os.getcwd()}/bin:{os.environ['PATH']}",
                   "HOME": os.getcwd(), "WORKLOADS": str(WORKLOADS)}
    # perf takes a pipe on its standard output for the place to record to.
    script = f"mount -t tracefs none /sys/kernel/tracing; set -o pipefail; {{ {line}; }} >output"
    with running(service(), "spin", 600000 if "$PID" in line else 0) as target:
        return run(need_tool("unshare"), "-m", "bash", "-c", script, check=False,
                   env={**environment, "PID": str(target.pid)})


def record_for_readers(ours=True):
    assert attempt("perf record -g --sample-cpu ./app family 30", ours).returncode == 0
    return Path("perf.data").rename("readers.data").absolute()
