"""Large recordings, made from small real ones or from scratch."""
import random
import re
import struct
from pathlib import Path

import numpy

from harness import need_tool, perf_sf, run
from perfdata import ATTR, SAMPLE, Recording

BASE = 0x400000
IP, TID, ID, CPU, STREAM_ID, IDENTIFIER = (1 << bit for bit in (0, 1, 6, 7, 9, 16))


def sample_count(path):
    stats = perf_sf("report", "--stats", "-i", path).stdout
    return int(re.search(r"SAMPLE events: +(\d+)", stats)[1])


def time_words(data, sample_type):
    """Where the records keep their times, in words from the start of the data."""
    before = bin(sample_type & (IDENTIFIER | IP | TID)).count("1")
    after = bin(sample_type & (ID | STREAM_ID | CPU | IDENTIFIER)).count("1")
    offset = 0
    while offset < len(data):
        kind, _, size = struct.unpack_from("IHH", data, offset)
        if kind < ATTR:
            yield offset // 8 + (1 + before if kind == SAMPLE else size // 8 - 1 - after)
        offset += size


def repeated(original, path, times):
    """The same run again and again, so with no new stack. Returns the number of samples."""
    content = Path(original).read_bytes()
    attrs, _, start, size = struct.unpack_from("4Q", content, 24)
    features = sum(bin(byte).count("1") for byte in content[72:104])
    head, tail = bytearray(content[:start]), bytearray(content[start + size:])
    struct.pack_into("Q", head, 48, size * times)
    for entry in range(0, 16 * features, 16):
        (offset,) = struct.unpack_from("Q", tail, entry)
        struct.pack_into("Q", tail, entry, offset + size * (times - 1))
    data = bytearray(content[start:start + size])
    words = numpy.frombuffer(data, numpy.uint64, size // 8)
    stamps = numpy.array(list(time_words(data, *struct.unpack_from("Q", content, attrs + 24))))
    stamps = stamps[words[stamps] > 0]
    with open(path, "wb") as file:
        file.write(head)
        for _ in range(times):
            file.write(data)
            words[stamps] += words[stamps].ptp() + numpy.uint64(1)
        file.write(tail)
    return sample_count(original) * times


def with_processes(count):
    recording = Recording()
    for pid in range(2, count + 2):
        recording.fork(4 * pid, pid, parent=1)
        recording.mmap(4 * pid + 1, pid, pid << 20, 0x1000, "/no/program")
        recording.sample(4 * pid + 2, pid, [(pid << 20) + 16 * depth for depth in range(1, 9)])
        recording.exit(4 * pid + 3, pid)
    return recording


def with_mappings(count):
    recording = Recording()
    for n in range(1, count + 1):
        start = (1 << 40) - (n << 12)
        recording.mmap(2 * n, 1, start, 0x1000, f"/no/lib{n}.so")
        recording.sample(2 * n + 1, 1, [start + 16])
    return recording


def with_depth(depth):
    recording, generator = Recording(), random.Random(1)
    recording.mmap(1, 1, BASE, 0x1000, "/no/program")
    for time in range(2, 2002):
        recording.sample(time, 1, generator.choices(range(BASE + 16, BASE + 800, 16), k=depth))
    return recording


def with_symbols(count):
    Path("many.s").write_text("".join(
        f".type f{n},@function\nf{n}: .fill 16\n.size f{n},16\n" for n in range(count)))
    program = Path(f"many{count}").absolute()
    run(need_tool("gcc"), "-nostdlib", "-static", "-Wl,-e,0,-z,noexecstack", "many.s",
        "-o", program)
    recording = Recording()
    recording.mmap(1, 1, BASE, 0x2000 + 16 * count, program)
    for n in range(count):
        recording.sample(2 + n, 1, [BASE + 0x1004 + 16 * n, BASE + 0x1004])
    return recording
