"""What recording costs: the CPU time of the workload and the recorder together, at 10 kHz."""
import os

import programs
from harness import PERF_SF, need_tool
from measure import Row, measure

ROUNDS = 3


def recorders():
    ours, perf = [PERF_SF, "record", "-F", 10000], [need_tool("perf"), "record", "-F", 10000]
    yield "perf -g", [*perf, "-g"]
    # Without --no-buildid, perf would go on to read its whole recording back.
    yield "perf dwarf,32768", [*perf, "--call-graph", "dwarf,32768", "--no-buildid"]
    yield "user", [*ours, "--unwinder", "user"]
    if os.geteuid() == 0:
        yield "bpf", [*ours, "--unwinder", "bpf"]


def least_cpu(command):
    """Rounds take turns, so that a noisy spell does not fall on one recorder."""
    least = {}
    for _ in range(ROUNDS):
        for name, recorder in recorders():
            cpu = measure(*recorder, "-o", "run.data", "--", *command, rounds=1).cpu
            least[name] = min(cpu, least.get(name, cpu))
            os.remove("run.data")
    return least


def rows():
    for name, command in [("python3", programs.python(12)), ("g++", programs.compiler(1)),
                          ("threads", programs.threads(10)),
                          ("python3 for five times as long", programs.python(60))]:
        least = least_cpu(command)
        peers = "; ".join(f"{peer}: {cpu:.2f} s" for peer, cpu in least.items() if "perf" in peer)
        default = "bpf" if "bpf" in least else "user"
        for unwinder in sorted(least.keys() & {"user", "bpf"}):
            ratio = least[unwinder] / least["perf -g"]
            target = ("1.00", ratio <= 1) if unwinder == default else ()
            yield Row(f"CPU time of {name} and recorder, unwinder {unwinder}",
                      f"{least[unwinder]:.2f} s ({ratio:.2f} of perf -g)", peers, *target)
