# SPDX-License-Identifier: GPL-2.0-only
"""How long each thread waited for a CPU while it was ready to run.

    perf-sf record -a -e sched:sched_switch,sched:sched_wakeup,sched:sched_wakeup_new
    perf-sf script sched-delay

A wake-up and a switch are events of the thread that leaves or wakes, so without -a only the waits
that recorded threads begin and end are seen.
"""
from collections import defaultdict
from typing import Any

from Durations import print_durations
from Util import nsecs

IDLE_THREAD = 0
# The low bits of prev_state say why a thread sleeps; a higher one marks a preemption.
SLEEPING = 0xff

ready_since: dict[int, int] = {}
delays: dict[int, list[int]] = defaultdict(list)
# This has only threads that were seen to leave a CPU, because any other may have run unseen.
recorded: dict[int, str] = {}


def switch(now: int, fields: dict[str, Any]) -> None:
    leaving, coming = fields["prev_pid"], fields["next_pid"]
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


def trace_end() -> None:
    rows = {f"{recorded[tid]}:{tid}": waits for tid, waits in delays.items() if tid in recorded}
    if not rows:
        raise SystemExit("no waits were found: record -a with sched:sched_switch and "
                         "sched:sched_wakeup")
    print_durations("thread", rows)
