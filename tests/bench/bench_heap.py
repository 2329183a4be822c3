"""The cost and the accuracy of record --heap, beside heaptrack."""
from pathlib import Path

from harness import PERF_SF, WORKLOADS, need_tool, run
from heaps import accounts, heap_program, reported
from measure import Row, measure_each

SAMPLED = PERF_SF, "record", "--heap"
EXACT = PERF_SF, "record", "--heap=1"
SOURCE = "#include <regex>\nbool f(const char *s) { return std::regex_match(s, std::regex(s)); }\n"


def slowdowns(command, *recorders):
    """Each recorder's wall time over the plain one."""
    plain, *others = measure_each(*((*recorder, *command) for recorder in ((), *recorders)),
                                  timeout=600)
    return [usage.wall / plain.wall for usage in others]


def costs(heaptrack):
    Path("regex.cc").write_text(SOURCE)
    compiler = run(need_tool("g++"), "-print-prog-name=cc1plus").stdout.strip()
    run("g++", "-E", "regex.cc", "-o", "regex.ii")
    for name, target, *command in [
            ("allocating on one thread", 1.15, heap_program(), "churn", 30000000),
            ("allocating on two threads", 1.15, heap_program(), "threads", 30000000),
            ("sqlite3", 1.03, need_tool("sqlite3"), ":memory:", f".read {WORKLOADS}/heavy.sql"),
            # heaptrack follows no children, so both get the compiler proper.
            ("g++", 1.03, compiler, "-quiet", "-fpreprocessed", "-O0", "regex.ii")]:
        ours, peer = slowdowns(command, SAMPLED, heaptrack)
        yield Row(f"run time of {name}", f"{ours:.3f} times", f"heaptrack: {peer:.2f} times",
                  str(target), ours <= target)


def estimates():
    own = accounts(run(*SAMPLED, heap_program(), "estimate", 10240).stdout)
    for site, estimate in reported(own).items():
        error = estimate.bytes / own[site].bytes - 1
        yield Row(f"bytes of {site}, {own[site].bytes / 2**30:.0f} of 10 GiB", f"{error:+.1%}",
                  "the program's own count", "10%", abs(error) <= 0.1)


def exact(heaptrack):
    command = heap_program(), "churn", 3000000
    own = accounts(run(*EXACT, *command).stdout)
    is_equal = reported(own) == own
    yield Row("counts of --heap=1", "equal" if is_equal else "different",
              "the program's own count", "equal", is_equal)
    ours, peer = slowdowns(command, EXACT, heaptrack)
    yield Row("run time with --heap=1", f"{ours:.1f} times", f"heaptrack: {peer:.1f} times",
              "less than the peer", ours < peer)


def rows():
    heaptrack = need_tool("heaptrack"), "-o", "peer"
    yield from costs(heaptrack)
    yield from estimates()
    yield from exact(heaptrack)
