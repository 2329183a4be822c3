"""What recordings hold: whole stacks, their size, and losses."""
import os
import re

import programs
from harness import PERF_SF, need_tool, perf, perf_sf
from measure import Median, Row, measure_each
from recordings import lost, record, service, written

ROUNDS = 3
UNWINDERS = ["user", "bpf"] if os.geteuid() == 0 else ["user"]
OUTERMOST = {"_start", "clone3", "__clone3", "clone", "__clone"}
SCRIPT = ("script", "-i", "peer.data", "--no-inline", "-F", "tid,ip,sym")


def perf_record(*arguments):
    """Its counts of samples taken and lost."""
    perf("record", "-o", "peer.data", *arguments)
    by_event = perf("report", "-i", "peer.data", "--stats").stdout.split(" stats:")[-1]
    return [sum(map(int, re.findall(rf" {kind} events: +(\d+)", by_event)))
            for kind in ("SAMPLE", "LOST_SAMPLES")]


def stacks(text):
    """For each sample, pairs of an address and a name."""
    return [[line.split()[:2] for line in sample.splitlines()[1:]]
            for sample in text.strip().split("\n\n")]


def is_whole(stack):
    names = [name for _, name in stack[-2:]]
    # Where its copy ends, perf makes up one more frame.
    if stack and stack[-1][0] == "ffffffffffffffff":
        return False
    # A stripped program has no name for its entry point, which calls __libc_start_main.
    return bool(names) and (names[-1] in OUTERMOST or names[0].startswith("__libc_start_main"))


def peer_stacks():
    """From perf's recording: our addresses, perf's, and whether perf's stack is whole."""
    pairs = zip(stacks(perf_sf(*SCRIPT).stdout), stacks(perf(*SCRIPT).stdout), strict=True)
    return [([frame[0] for frame in ours], [frame[0] for frame in theirs], is_whole(theirs))
            for ours, theirs in pairs]


def whole_share(command, unwinder):
    said = record("--unwinder", unwinder, "--", *command).stderr
    return float(re.search(r"([\d.]+)% whole", said)[1])


def stack_rows():
    equal = []
    for name, command in [("python3", programs.python(4)), ("g++", programs.compiler(2)),
                          ("sqlite3", programs.sqlite())]:
        shares = {recorder: [] for recorder in ("perf", *UNWINDERS)}
        for _ in range(ROUNDS):
            perf_record("-F", 997, "--call-graph", "dwarf", "--", *command)
            peer = peer_stacks()
            equal += [ours == theirs for ours, theirs, whole in peer if whole]
            shares["perf"].append(100 * sum(whole for _, _, whole in peer) / len(peer))
            for unwinder in UNWINDERS:
                shares[unwinder].append(whole_share(command, unwinder))
        for unwinder in UNWINDERS:
            yield Row(f"whole stacks, {name}, unwinder {unwinder}",
                      f"{Median(shares[unwinder]):.2f}%",
                      f"perf dwarf: {Median(shares['perf']):.1f}%",
                      "99% in each run", min(shares[unwinder]) >= 99)
    share = sum(equal) / len(equal)
    yield Row(f"stacks equal to perf's, of {len(equal)} that it has whole", f"{share:.2%}", "",
              "99.9%", share >= 0.999)


def size_rows():
    sizes = {}
    for flags in [(), ("-z",)]:
        count = written(record(*flags, "--", *programs.compiler(2)).stderr)
        peer, _ = perf_record(*flags, "-F", 997, "--call-graph", "dwarf", *programs.compiler(2))
        sizes[flags] = os.path.getsize("perf.data") / count, os.path.getsize("peer.data") / peer
    ours, peer = sizes[()]
    yield Row("bytes a sample, g++", f"{ours:.0f}", f"perf dwarf: {peer:.0f}", "600", ours <= 600)
    ours, peer = sizes["-z",]
    yield Row("bytes a sample with -z, g++", f"{ours:.0f} ({ours / peer:.2f} of perf's)",
              f"perf -z dwarf: {peer:.0f}", "0.33", ours / peer <= 1 / 3)


def loss_rows():
    command = ["-F", 10000, "--", *programs.threads(3)]
    count, peer = perf_record("--call-graph", "dwarf,65528", *command)
    os.remove("peer.data")
    for unwinder in UNWINDERS:
        said = record("--unwinder", unwinder, *command).stderr
        share = lost(said) / (lost(said) + written(said))
        yield Row(f"lost at 10 kHz with all cores busy, unwinder {unwinder}", f"{share:.3%}",
                  f"perf dwarf,65528: {peer / (peer + count):.1%}", "0.1%", share <= 0.001)


def run_rows():
    ours, peer = (usage.wall for usage in measure_each(
        (PERF_SF, "record", "true"), (need_tool("perf"), "record", "-g", "--no-buildid", "true")))
    yield Row("record -- true", f"{ours:.3f} s", f"perf: {peer:.2f} s", "0.2 s", ours < 0.2)
    few, many = (usage.peak_mb for usage in measure_each(
        *((PERF_SF, "record", service(), "forks", count) for count in (1500, 15000)),
        rounds=ROUNDS))
    yield Row("peak memory, 15,000 processes against 1,500", f"{many:.0f} MB, {few:.0f} MB", "",
              "flat", many <= 1.1 * few)


def rows():
    for part in (stack_rows, size_rows, loss_rows, run_rows):
        yield from part()
