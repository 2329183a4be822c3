# SPDX-License-Identifier: GPL-2.0-only
"""How long each thread waited for a CPU while it was ready to run.

    perf-sf record --off-cpu -- COMMAND
    perf-sf script sched-delay

It also reads sched:sched_switch with sched:sched_wakeup. Those are events of the thread that leaves
or wakes, so without -a they miss the waits that other threads end, and the script says so.
"""
import argparse
import sys
from collections import defaultdict
from typing import Any

from Durations import print_durations
from Util import nsecs

argparse.ArgumentParser(description=__doc__,
                        formatter_class=argparse.RawTextHelpFormatter).parse_args()

IDLE_THREAD = 0
# The low bits of prev_state say why a thread sleeps; a higher one marks a preemption.
SLEEPING = 0xff

ready_since: dict[int, int] = {}
delays: dict[int, list[int]] = defaultdict(list)
# This has only threads that were seen to leave a CPU, because any other may have run unseen.
recorded: dict[int, str] = {}
off_cpu: set[int] = set()
unseen_waits = 0
# These come from --off-cpu, by thread.
runnable: dict[int, list[int]] = defaultdict(list)


def switch(now: int, fields: dict[str, Any]) -> None:
    global unseen_waits
    leaving, coming = fields["prev_pid"], fields["next_pid"]
    unseen_waits += leaving != IDLE_THREAD and leaving in off_cpu
    off_cpu.add(leaving)
    off_cpu.discard(coming)
    recorded[leaving] = fields["prev_comm"]
    ready_since.pop(leaving, None)
    if not fields["prev_state"] & SLEEPING:
        ready_since[leaving] = now
    if coming != IDLE_THREAD and coming in ready_since:
        delays[coming].append(now - ready_since.pop(coming))


def trace_unhandled(event_name: str, context: object, fields: dict[str, Any]) -> None:
    now = nsecs(fields["common_s"], fields["common_ns"])
    if event_name == "sched__sched_switch":
        switch(now, fields)
    elif event_name.startswith(("sched__sched_wakeup", "sched__sched_waking")):
        ready_since.setdefault(fields["pid"], now)


def process_event(event: dict[str, Any]) -> None:
    if event["ev_name"] == "runnable":
        recorded[event["sample"]["tid"]] = event["comm"]
        runnable[event["sample"]["tid"]].append(event["sample"]["period"])


def trace_end() -> None:
    rows = {f"{recorded[tid]}:{tid}": waits
            for tid, waits in (runnable or delays).items() if tid in recorded}
    if not rows:
        raise SystemExit("no waits were found: record with --off-cpu")
    if unseen_waits and not runnable:
        print(f"The end of {unseen_waits} waits was not recorded, so these figures are too low: "
              "record with --off-cpu, or with -a.", file=sys.stderr)
    print_durations("thread", rows)
