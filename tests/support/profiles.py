"""Profiles with known stacks and names, for the tests of what shows or exports them."""
import re
from collections import namedtuple
from pathlib import Path

import perfdata
from harness import compiled, need_tool, perf_sf, run

MARKUP = "</script><b>bold</b><!--<script>"
ESCAPES = "a;b \x1b]0;title\x07\n\udcff"
ESCAPES_SHOWN = r"a;b \x1b]0;title\x07\x0a\xff"
WIDE = "計算する"
PID, BASE, FUNCTION_SIZE, TEXT_OFFSET = 100, 0x400000, 16, 0x1000

# `stack` is function names, outermost first.
Samples = namedtuple("Samples", "count stack thread event period", defaults=("app", 1, 10**6))

# One sample a millisecond, in this order.
STANDARD = [
    Samples(40, ["main", "parse", "token"]),
    Samples(10, ["main", "parse"]),
    Samples(20, ["main", "walk", "walk", "walk", "token"]),
    Samples(16, ["work", MARKUP], "=worker"),
    Samples(8, ["work", ESCAPES], "=worker"),
    Samples(6, ["work", WIDE], "=worker"),
    Samples(3, ["main", "parse"], event=2, period=7),
]


class HostRecording(perfdata.Recording):
    """With exclude_guest, as perf records: the events' names then have no modifiers."""

    def attr(self, config):
        attr = bytearray(super().attr(config))
        attr[42] |= 1 << 4
        return bytes(attr)


def library(path, names):
    """Builds an object in which function n is at TEXT_OFFSET + n * FUNCTION_SIZE."""
    labels = [name if re.fullmatch(r"[\w.]+", name, re.A) else f"odd{number}"
              for number, name in enumerate(names)]
    source = "".join(f".type {label},@function\n{label}: .skip {FUNCTION_SIZE}\n"
                     f".size {label},{FUNCTION_SIZE}\n" for label in labels)
    run(need_tool("gcc"), "-shared", "-nostdlib", "-Wl,-z,max-page-size=4096,-z,separate-code",
        "-xassembler", "-", "-o", path, input=source)
    run(need_tool("objcopy"), path, *(f"--redefine-sym={label}={name}"
                                      for label, name in zip(labels, names) if label != name))


def recording(directory, samples=STANDARD, lost=0, start=10**9):
    """Writes perf.data, and the libapp.so that it names. Threads count from PID."""
    directory = Path(directory).absolute()
    directory.mkdir(exist_ok=True)
    names = list(dict.fromkeys(name for group in samples for name in group.stack))
    threads = list(dict.fromkeys(group.thread for group in samples))
    address = {name: BASE + TEXT_OFFSET + n * FUNCTION_SIZE + 4 for n, name in enumerate(names)}
    library(directory / "libapp.so", names)

    data = HostRecording(events=(perfdata.CPU_CLOCK, perfdata.PAGE_FAULTS))
    for tid, name in enumerate(threads, PID):
        data.add_with_id(perfdata.COMM, data.pack("II", PID, tid) + perfdata.padded(name), PID, 1)
    data.mmap(2, PID, BASE, 1 << 28, directory / "libapp.so")
    if lost:
        data.add_with_id(perfdata.LOST, data.pack("QQ", 1, lost), PID, 3)
    time = start
    for group in samples:
        for _ in range(group.count):
            data.sample(time, PID, [address[name] for name in reversed(group.stack)], group.period,
                        group.event, tid=PID + threads.index(group.thread))
            time += 10**6
    return data.save(directory / "perf.data")


def phases(slowdown=1):
    return compiled("gcc", "-O2", "-g", "-pthread", f"-DSLOWDOWN={slowdown}", "phases.c",
                    name="phases")


def record(path, program, *options):
    perf_sf("record", "-e", "cpu-clock:u", "-N", *options, "-o", path, "--", program)
    return path


def callgrind(path, text):
    Path(path).write_text(f"# callgrind format\nevents: Ir\n{text}")
    return path
