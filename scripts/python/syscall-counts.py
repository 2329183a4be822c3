# SPDX-License-Identifier: GPL-2.0-only
"""How often each system call was made.

    perf-sf record -e raw_syscalls:sys_enter -- COMMAND    (or -e 'syscalls:sys_enter_*')
    perf-sf script syscall-counts [COMM]
"""
import argparse
from collections import Counter
from typing import Any

from Durations import printable
from Syscalls import name_of

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("comm", nargs="?", help="count only the threads with this name")
options = parser.parse_args()

# A recording of both kinds of event has each call twice, so each kind has its own count.
raw_counts: Counter[str] = Counter()
counts: Counter[str] = Counter()


def raw_syscalls__sys_enter(event_name: str, context: object, cpu: int, secs: int, nsecs: int,
                            tid: int, comm: str, callchain: object, number: int,
                            args: bytearray) -> None:
    if options.comm in (None, comm):
        raw_counts[name_of(event_name, number)] += 1


def trace_unhandled(event_name: str, context: object, fields: dict[str, Any]) -> None:
    wanted = options.comm in (None, fields["common_comm"])
    if wanted and event_name.startswith("syscalls__sys_enter_"):
        counts[name_of(event_name, fields.get("__syscall_nr", -1))] += 1


def trace_end() -> None:
    if not raw_counts and not counts:
        raise SystemExit("no system calls were found: record with -e raw_syscalls:sys_enter")
    print(f"{'system call':<28}{'count':>9}")
    for name, count in (raw_counts or counts).most_common():
        print(f"{printable(name):<27} {count:9}")
