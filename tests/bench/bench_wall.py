"""Wall time against what each thread measures itself, and the cost of following switches."""
import os

from harness import PERF_SF, need_tool, run
from measure import Row, take_turns
from scripting import with_tracefs
from waits import accounts, costs_by, times_by_thread, waits_program

TURNS = 100000
SECOND = 10**9


def compare(what, ours, known):
    error = ours / known - 1
    return Row(what, f"{ours / SECOND:.3f} s ({error:+.1%})", f"known: {known / SECOND:.3f} s",
               "2%", abs(error) <= 0.02)


def record(*arguments):
    return accounts(run(PERF_SF, "record", "--off-cpu", waits_program(), *arguments).stdout)


def known_amounts():
    threads = record("mix", 1000)
    mixed, waiter = threads["mixed"], threads["waiter"]
    yield compare("computing", times_by_thread("on-cpu")[mixed.tid], mixed.cpu)
    yield compare("sleeping", costs_by("sym", "off-cpu", "--tid", mixed.tid)["sleep_once"], SECOND)
    yield compare("waiting for a lock", costs_by("sym", "off-cpu")["take_lock"],
                  waiter.inner - waiter.cpu - waiter.runnable)
    threads = record("queue", 500).values()
    queued = times_by_thread("runnable")
    yield compare("queueing, four threads on one CPU", sum(queued[own.tid] for own in threads),
                  sum(own.runnable for own in threads))


def switching():
    program = waits_program(), "switch", TURNS
    recorders = [(), (need_tool("perf"), "record", "--no-buildid", "-o", "peer.data", "-e",
                      "sched:sched_switch", "-g"),
                 (PERF_SF, "record", "--off-cpu", "--unwinder", "bpf")]

    def ping_under(recorder):
        return accounts(with_tracefs(*recorder, *program).stdout)["ping"]

    (plain,), (peer,), (ours,) = take_turns(lambda each: [ping_under(each).inner], recorders)
    ping = ping_under(recorders[-1])
    yield compare(f"wall time at {2 * TURNS * SECOND / plain:,.0f} switches a second",
                  times_by_thread("wall")[ping.tid], ping.inner)
    yield Row("run time of those threads under BPF", f"{ours / plain:.2f} times",
              f"perf record -e sched:sched_switch -g: {peer / plain:.2f} times",
              "1.3, or the peer's if that is more", ours <= max(1.3 * plain, peer))


def rows():
    if os.geteuid() == 0:
        yield from known_amounts()
        yield from switching()
