"""An SFrame lookup by three methods, and a frame beside libdw on the same stack copies."""
import json
import sys

from harness import BUILD, WORKLOADS, need_tool, perf, run
from measure import ROUNDS, Median, Row

SIZES = [4, 8, 16, 40, 100, 400, 1000, 4000]
COMMANDS = {
    "python3": [sys.executable, WORKLOADS / "py_mix.py"],
    "cc1plus": ["g++", "-O2", "-S", "-o", "out.s", WORKLOADS / "heavy_tmpl.cpp"],
}


def lookups():
    rounds = [run(BUILD / "tools/unwind-lookup-bench", *SIZES).stdout.splitlines()
              for _ in range(ROUNDS)]
    (threshold, *_), *by_size = zip(*rounds)
    for size, lines in zip(SIZES, by_size):
        _, decoding, scan, index = map(Median, zip(*(map(float, line.split()) for line in lines)))
        used = "index" if size >= int(threshold) else "scan"
        yield Row(f"lookup in {size} rows (uses the {used})",
                  f"scan {scan:.0f} ns, index {index:.0f} ns", f"full decoding {decoding:.0f} ns")


def frames(name, command):
    perf("record", "-N", "-e", "cpu-clock", "-F", 997, "--call-graph", "dwarf,32768", "-m", 1024,
         "-o", "perf.data", "--", "timeout", 5, need_tool(str(command[0])), *command[1:],
         check=False)
    rounds = [json.loads(run(BUILD / "tools/unwind-bench", "perf.data").stdout)
              for _ in range(ROUNDS)]
    cold, warm, peer_cold, peer = (Median(times[key] for times in rounds)
                                   for key in ("cold", "warm", "libdw_cold", "libdw"))
    times = rounds[0]
    yield Row(f"a frame of {name}, warm", f"{warm:.1f} ns", "", "20 ns", warm <= 20)
    yield Row(f"a frame of {name}, against libdw", f"{peer / warm:.0f} times faster",
              f"{peer:.0f} ns", "10 times", peer >= 10 * warm)
    yield Row(f"a frame of {name}, first pass", f"{cold:.1f} ns", f"{peer_cold:.0f} ns")
    yield Row(f"chains of {name} equal to libdw's",
              f"{times['equal']} of {times['samples']}; {times['conflicting']} conflict")


def rows():
    yield from lookups()
    for name, command in COMMANDS.items():
        yield from frames(name, command)
