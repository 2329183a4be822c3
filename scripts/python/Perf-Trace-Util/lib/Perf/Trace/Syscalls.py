# SPDX-License-Identifier: GPL-2.0-only
"""System calls by name, from the raw_syscalls tracepoints or from the syscalls ones."""
import functools
import importlib
import os

import perf_trace_context


@functools.cache
def _names() -> dict[int, str]:
    """The table that the build made, unless the recording is of another CPU."""
    if perf_trace_context.perf_recording_arch not in ("", os.uname().machine):
        return {}
    return dict(importlib.import_module("SyscallNames").NAMES)


def name_of(event_name: str, number: int) -> str:
    """The system call of an event such as syscalls__sys_enter_read or raw_syscalls__sys_exit."""
    return _names().get(number) or "_".join(event_name.split("__")[1].split("_")[2:]) or str(number)
