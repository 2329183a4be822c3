"""An SFrame lookup by three methods, and a frame beside libdw on the same stack copies."""
import json
import sys

from harness import BUILD, WORKLOADS, need_tool, perf, run
from measure import Row

SIZES = [4, 8, 16, 40, 100, 400, 1000, 4000]
COMMANDS = {
    "python3": [sys.executable, WORKLOADS / "py_mix.py"],
    "cc1plus": ["g++", "-O2", "-S", "-o", "out.s", WORKLOADS / "heavy_tmpl.cpp"],
}


def lookups():
    threshold, *lines = run(BUILD / "tools/unwind-lookup-bench", *SIZES).stdout.splitlines()
    for line in lines:
        size, decoding, scan, index = map(float, line.split())
        used = "index" if size >= int(threshold) else "scan"
        yield Row(f"lookup in {size:.0f} rows (uses the {used})",
                  f"scan {scan:.0f} ns, index {index:.0f} ns", f"full decoding {decoding:.0f} ns")


def frames(name, command):
    perf("record", "-N", "-e", "cpu-clock", "-F", 997, "--call-graph", "dwarf,32768", "-m", 1024,
         "-o", "perf.data", "--", "timeout", 5, need_tool(str(command[0])), *command[1:],
         check=False)
    times = json.loads(run(BUILD / "tools/unwind-bench", "perf.data").stdout)
    warm, peer = times["warm"], times["libdw"]
    yield Row(f"a frame of {name}, warm", f"{warm:.1f} ns", "", "20 ns", warm <= 20)
    yield Row(f"a frame of {name}, against libdw", f"{peer / warm:.0f} times faster",
              f"{peer:.0f} ns", "10 times", peer >= 10 * warm)
    yield Row(f"a frame of {name}, first pass", f"{times['cold']:.1f} ns")
    yield Row(f"chains of {name} equal to libdw's",
              f"{times['equal']} of {times['samples']}; {times['conflicting']} conflict")


def rows():
    yield from lookups()
    for name, command in COMMANDS.items():
        yield from frames(name, command)
