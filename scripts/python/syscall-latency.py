# SPDX-License-Identifier: GPL-2.0-only
"""How long each system call took.

    perf-sf record -e 'raw_syscalls:*' -- COMMAND    (or -e 'syscalls:sys_*_read', and so on)
    perf-sf script syscall-latency [COMM]
"""
import argparse
from collections import defaultdict
from typing import Any

from Durations import print_durations
from Syscalls import name_of
from Util import nsecs

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("comm", nargs="?", help="time only the threads with this name")
options = parser.parse_args()

# For each thread, this has the system call that it is in and the time at which that began.
entered: dict[int, tuple[str, int]] = {}
durations: dict[str, list[int]] = defaultdict(list)


def trace_unhandled(event_name: str, context: object, fields: dict[str, Any]) -> None:
    if "syscalls__sys_" not in event_name or options.comm not in (None, fields["common_comm"]):
        return
    name = name_of(event_name, fields.get("__syscall_nr", fields.get("id", -1)))
    now = nsecs(fields["common_s"], fields["common_ns"])
    if "__sys_enter" in event_name:
        entered[fields["common_pid"]] = name, now
        return
    # An exit has no entry if it is that of the first exec, or if samples were lost.
    entry, since = entered.pop(fields["common_pid"], (None, 0))
    if entry == name:
        durations[name].append(now - since)


def trace_end() -> None:
    if not durations:
        raise SystemExit("no system calls were found: record with -e 'raw_syscalls:*'")
    print_durations("system call", durations)
