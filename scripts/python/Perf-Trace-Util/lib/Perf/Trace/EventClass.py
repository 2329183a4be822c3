# SPDX-License-Identifier: GPL-2.0-only
"""Samples as objects, with the raw PEBS records of Intel CPUs taken apart."""
import struct

EVTYPE_GENERIC, EVTYPE_PEBS, EVTYPE_PEBS_LL, EVTYPE_IBS = range(4)

_PEBS_SIZE = 18 * 8
_PEBS_LATENCY_SIZE = _PEBS_SIZE + 4 * 8


class PerfEvent:
    """Any sample. Each class counts the objects made of it."""

    event_num = 0

    def __init__(self, name: str, comm: str, dso: str, symbol: str, raw_buf: bytes,
                 ev_type: int = EVTYPE_GENERIC) -> None:
        self.name, self.comm, self.dso, self.symbol = name, comm, dso, symbol
        self.raw_buf, self.ev_type = raw_buf, ev_type
        PerfEvent.event_num += 1

    def show(self) -> None:
        print(f"PMU event: name={self.name:>12}, symbol={self.symbol:>24}, "
              f"comm={self.comm:>8}, dso={self.dso:>12}")


class PebsEvent(PerfEvent):
    """A sample with the registers that the CPU saved."""

    pebs_num = 0

    def __init__(self, name: str, comm: str, dso: str, symbol: str, raw_buf: bytes,
                 ev_type: int = EVTYPE_PEBS) -> None:
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        (self.flags, self.ip, self.ax, self.bx, self.cx, self.dx, self.si, self.di, self.bp,
         self.sp) = struct.unpack_from("<10Q", raw_buf)
        PebsEvent.pebs_num += 1


class PebsNHM(PebsEvent):
    """A PEBS sample that also has a load's address, source and latency."""

    pebs_nhm_num = 0

    def __init__(self, name: str, comm: str, dso: str, symbol: str, raw_buf: bytes,
                 ev_type: int = EVTYPE_PEBS_LL) -> None:
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        self.status, self.dla, self.dse, self.lat = struct.unpack_from("<4Q", raw_buf, _PEBS_SIZE)
        PebsNHM.pebs_nhm_num += 1


def create_event(name: str, comm: str, dso: str, symbol: str, raw_buf: bytes) -> PerfEvent:
    """An object of the class that the size of `raw_buf` calls for."""
    classes: dict[int, type[PerfEvent]] = {_PEBS_SIZE: PebsEvent, _PEBS_LATENCY_SIZE: PebsNHM}
    return classes.get(len(raw_buf), PerfEvent)(name, comm, dso, symbol, raw_buf)
