"""Writes perf.data files from scratch, for the forms that this machine's perf cannot produce."""
import struct
from pathlib import Path

from harness import need_tool, run

MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, LOST_SAMPLES, DEFERRED = 1, 2, 3, 4, 7, 9, 10, 13, 22
ATTR, EVENT_TYPE, FINISHED_ROUND, FEATURE, COMPRESSED, COMPRESSED2 = 64, 65, 68, 80, 81, 83
KERNEL, USER, COMM_EXEC = 1, 2, 1 << 13
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
HOSTNAME, ARCH = 3, 6
# IP, TID, TIME, CALLCHAIN, ID, CPU and PERIOD.
SAMPLE_TYPE = 0x1e7
SAMPLE_ID_ALL_BIT = 18
CPU_CLOCK, PAGE_FAULTS = 0, 2


def padded(text):
    data = text if isinstance(text, bytes) else text.encode()
    return data + bytes(8 - len(data) % 8)


class Recording:
    """Software events, whose ids count from 1. `order` is a struct byte order."""

    def __init__(self, order="<", events=(CPU_CLOCK,), attr_size=128):
        self.order, self.events, self.attr_size = order, events, attr_size
        self.records = []
        self.features = {HOSTNAME: self.string("host"), ARCH: self.string("x86_64")}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))

    def add_with_id(self, kind, body, pid, time, misc=0, tid=None):
        self.add(kind, body + self.pack("IIQQII", pid, tid or pid, time, 1, 0, 0), misc)

    def comm(self, time, pid, name, is_exec=False):
        body = self.pack("II", pid, pid) + padded(name)
        self.add_with_id(COMM, body, pid, time, COMM_EXEC if is_exec else 0)

    def fork(self, time, pid, parent, tid=None):
        self.add_with_id(FORK, self.pack("IIIIQ", pid, parent, tid or pid, parent, time), pid, time)

    def exit(self, time, pid):
        self.add_with_id(EXIT, self.pack("IIIIQ", pid, 1, pid, 1, time), pid, time)

    def mmap(self, time, pid, start, size, path, offset=0):
        body = self.pack("IIQQQIIQQII", pid, pid, start, size, offset, 0, 0, 0, 0, 5, 2)
        self.add_with_id(MMAP2, body + padded(str(path)), pid, time, USER)

    def sample(self, time, pid, frames, period=1000, event=1, cpu=0, tid=None, context=USER):
        """`frames` is innermost first. Markers after the first are the caller's to add."""
        chain = [CONTEXT_USER if context == USER else CONTEXT_KERNEL, *frames]
        head = self.pack("QIIQQIIQ", frames[0], pid, tid or pid, time, event, cpu, 0, period)
        self.add(SAMPLE, head + self.pack(f"{len(chain) + 1}Q", len(chain), *chain), context)

    def deferred(self, time, pid, cookie, frames):
        body = self.pack(f"{len(frames) + 2}Q", cookie, len(frames), *frames)
        self.add_with_id(DEFERRED, body, pid, time, USER)

    def compress(self, kind, piece):
        """Replaces the records by one zstd stream, cut into records of `piece` bytes."""
        packed = run(need_tool("zstd"), "-c", input=b"".join(self.records), text=False).stdout
        self.records = []
        for start in range(0, len(packed), piece):
            part = packed[start:start + piece]
            if kind == COMPRESSED2:
                part = self.pack("Q", len(part)) + part + bytes(-len(part) % 8)
            self.add(kind, part)

    def attr(self, config):
        bit = SAMPLE_ID_ALL_BIT if self.order == "<" else 63 - SAMPLE_ID_ALL_BIT
        fields = self.pack("IIQQQQQ", 1, self.attr_size, config, 1000, SAMPLE_TYPE, 0, 1 << bit)
        return fields.ljust(self.attr_size, b"\0")

    def magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def as_pipe(self):
        attrs = [self.record(ATTR, self.attr(config) + self.pack("Q", number))
                 for number, config in enumerate(self.events, 1)]
        features = [self.record(FEATURE, self.pack("Q", number) + content)
                    for number, content in self.features.items()]
        return b"".join([self.magic(), self.pack("Q", 16), *attrs, *features, *self.records])

    def as_file(self):
        ids = self.pack(f"{len(self.events)}Q", *range(1, len(self.events) + 1))
        attrs = b"".join(self.attr(config) + self.pack("QQ", 104 + 8 * index, 8)
                         for index, config in enumerate(self.events))
        data, data_offset = b"".join(self.records), 104 + len(ids) + len(attrs)
        table, contents = b"", b""
        for number, content in sorted(self.features.items()):
            offset = data_offset + len(data) + 16 * len(self.features) + len(contents)
            table += self.pack("QQ", offset, len(content))
            contents += content
        bits = sum(1 << number for number in self.features)
        header = self.pack("12Q", 104, self.attr_size + 16, 104 + len(ids), len(attrs), data_offset,
                           len(data), 0, 0, *((bits >> 64 * word) % 2**64 for word in range(4)))
        return self.magic() + header + ids + attrs + data + table + contents

    def save(self, path="perf.data"):
        Path(path).write_bytes(self.as_file())
        return path
