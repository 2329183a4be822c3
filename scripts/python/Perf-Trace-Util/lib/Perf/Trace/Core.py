# SPDX-License-Identifier: GPL-2.0-only
"""Names for the flags and symbolic values of tracepoints, and small aids for handlers."""
from collections import defaultdict
from typing import Any


def autodict() -> defaultdict[Any, Any]:
    """A dictionary that grows nested dictionaries as they are looked up."""
    return defaultdict(autodict)


# These are indexed by event and field. perf-sf fills them through the four define_ functions.
flag_fields = autodict()
symbolic_fields = autodict()

trace_flags = {0: "NONE", 1: "IRQS_OFF", 2: "IRQS_NOSUPPORT", 4: "NEED_RESCHED", 8: "HARDIRQ",
               16: "SOFTIRQ"}


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    flag_fields[event_name][field_name]["delim"] = delim


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    flag_fields[event_name][field_name]["values"][value] = field_str


def define_symbolic_field(event_name: str, field_name: str) -> None:
    symbolic_fields[event_name][field_name].setdefault("values", {})


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    symbolic_fields[event_name][field_name]["values"][value] = field_str


def _join_flags(names: dict[int, str], value: int, separator: str) -> str:
    if value == 0:
        return names.get(0, "")
    found = []
    for bits in sorted(names):
        if bits and value & bits == bits:
            found.append(names[bits])
            value ^= bits
    return separator.join(found)


def flag_str(event_name: str, field_name: str, value: int) -> str:
    """The names of the flags in `value`, such as "O_WRONLY | O_CREAT"."""
    field = flag_fields[event_name][field_name]
    separator = f" {field['delim']} " if field.get("delim") else ""
    return _join_flags(field.get("values", {}), value, separator)


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    """The name of `value`, or an empty string."""
    return str(symbolic_fields[event_name][field_name].get("values", {}).get(value, ""))


def trace_flag_str(value: int) -> str:
    """The names of the bits of perf_trace_context.common_flags()."""
    return _join_flags(trace_flags, value, " | ")


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


class EventHeaders:
    """The arguments that every tracepoint handler gets, as one object."""

    def __init__(self, common_cpu: int, common_secs: int, common_nsecs: int, common_pid: int,
                 common_comm: str, common_callchain: list[dict[str, Any]]) -> None:
        self.cpu, self.pid, self.comm = common_cpu, common_pid, common_comm
        self.secs, self.nsecs = common_secs, common_nsecs
        self.callchain = common_callchain

    def ts(self) -> int:
        return self.secs * 1_000_000_000 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000:06}"
