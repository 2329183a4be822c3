# SPDX-License-Identifier: GPL-2.0-only
"""Times, system calls and error numbers, for handlers."""
# Scripts that import * from here expect to get errno and os too.
import errno
import functools as _functools
import importlib as _importlib
import os
import sys as _sys
from typing import Any

import perf_trace_context as _context

NSECS_PER_SEC = 1_000_000_000

FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 1 << 7, 1 << 8
FUTEX_CMD_MASK = ~FUTEX_PRIVATE_FLAG & ~FUTEX_CLOCK_REALTIME


def avg(total: float, n: int) -> float:
    return total / n


def nsecs(secs: int, nsecs: int) -> int:
    return nsecs + NSECS_PER_SEC * secs


def nsecs_secs(nsecs: int) -> float:
    return nsecs / NSECS_PER_SEC


def nsecs_nsecs(nsecs: int) -> int:
    return nsecs % NSECS_PER_SEC


def nsecs_str(nsecs: int) -> str:
    return "{:5}.{:09}".format(*divmod(int(nsecs), NSECS_PER_SEC))


def add_stats(dict: Any, key: Any, value: float) -> None:
    """Keeps (least, most, average, count) for `key`.

    As in perf, the average is a moving one, in which the newest value counts half.
    """
    if key in dict:
        least, most, average, count = dict[key]
        dict[key] = min(least, value), max(most, value), (average + value) / 2, count + 1
    else:
        dict[key] = value, value, value, 1


def clear_term() -> None:
    print("\033[H\033[2J")


@_functools.cache
def _audit() -> Any:
    try:
        return _importlib.import_module("audit")
    except ImportError:
        print("perf-sf: system calls are shown by number; python3-audit would name them",
              file=_sys.stderr)
        return None


def syscall_name(id: int) -> str:
    """The call's name on the recorded CPU if the audit module is installed, else its number."""
    audit = _audit()
    if not audit:
        return str(id)
    machine = audit.audit_name_to_machine(_context.perf_recording_arch or os.uname().machine)
    return audit.audit_syscall_to_name(id, machine) or str(id)


def strerror(nr: int) -> str:
    """The symbol of an error number of either sign, such as "ENOENT"."""
    return errno.errorcode.get(abs(nr), f"Unknown {nr} errno")
