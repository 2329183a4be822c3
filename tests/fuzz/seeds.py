#!/usr/bin/python3
"""Writes the seeds that stand for a running process, and those of small binary tables.

Run it after a change to those structures. The seeds are for x86-64 unless their names say not.
"""
import re
import struct
from pathlib import Path

HERE = Path(__file__).absolute().parent
START, PID = 0x10000, 1 << 30
X86_64, AARCH64 = 62, 183


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def halves(*values):
    return struct.pack(f"<{len(values)}I", *values)


def padded(data, unit=8):
    return data + bytes(-len(data) % unit)


def save(target, name, content):
    (HERE / "corpus" / target).mkdir(exist_ok=True)
    (HERE / "corpus" / target / name).write_bytes(content)


def eh_frame(address, start, size):
    """One function, which pushes rbp and makes it the frame pointer."""
    cie = padded(halves(0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1", 4)
    at = 4 + len(cie)
    fde = padded(struct.pack("<IiI", at + 4, start - (address + at + 8), size) +
                 b"\0\x41\x0e\x10\x86\2\x43\x0d\6", 4)
    return halves(len(cie)) + cie + halves(len(fde)) + fde + halves(0)


class Memory:
    """An ELF file with one segment, which holds all of it at START."""

    def __init__(self):
        self.data, self.symbols, self.sections, self.texts = bytearray(128), {}, [], {}

    def add(self, content, unit=8):
        self.data += bytes(-len(self.data) % unit) + content
        return START + len(self.data) - len(content)

    def set(self, address, fields):
        """A field is bytes, or a number that takes a word. Later ones overwrite earlier ones."""
        for offset, value in fields.items():
            value = value if isinstance(value, bytes) else words(value)
            self.data[address - START + offset:address - START + offset + len(value)] = value
        return address

    def make(self, fields, size=0, unit=8):
        ends = [offset + (len(value) if isinstance(value, bytes) else 8)
                for offset, value in fields.items()]
        return self.set(self.add(bytes(max([size, *ends])), unit), dict(sorted(fields.items())))

    def text(self, text):
        if text not in self.texts:
            self.texts[text] = self.add(text.encode() + b"\0", 1)
        return self.texts[text]

    def section(self, name, content, kind=1, link=0):
        self.sections.append((name, kind, self.add(content), len(content), link))
        return self.sections[-1][2]

    def file(self, entry, machine=X86_64):
        titles = [section[0] for section in self.sections] + [".dynsym", ".dynstr"]
        names = "".join(f"\0{name}" for name in [*self.symbols, *titles]) + "\0"
        self.section(".dynsym", bytes(24) + b"".join(
            struct.pack("<IBBHQQ", names.index(f"\0{name}\0") + 1, 0x11, 0, 1, address, 64)
            for name, address in self.symbols.items()), 11, len(titles))
        self.section(".dynstr", names.encode(), 3)
        table = self.add(bytes(64) + b"".join(
            struct.pack("<IIQQQQIIQQ", names.index(f"\0{name}\0") + 1, kind, 2, address,
                        address - START, size, link, 0, 8, 0)
            for name, kind, address, size, link in self.sections))
        self.set(START, {
            0: b"\x7fELF\2\1\1",
            16: struct.pack("<HHIQQQIHHHHHH", 3, machine, 1, entry, 64, table - START, 0, 64, 56,
                            1, 64, len(titles) + 1, len(titles)),
            64: halves(1, 7) + words(0, START, START, len(self.data), len(self.data), 8)})
        return bytes(self.data)


def cpython(version):
    """Two calls in one thread. The offsets are those of util/runtime/cpython/layout.c."""
    source = (HERE.parents[1] / "util/runtime/cpython/layout.c").read_text()
    rows = {int(number): [int(word) for word in row.split(",")]
            for number, row in re.findall(r"\[(\d+)\] += \{([\d ,]+)\}", source)}
    offsets = rows[min(version, 12)]
    (interpreters, _, threads, _, thread_id, thread_frame, previous, code, position, entry, name,
     file, lines, first_line, bytecode, kind, size, data, state, ascii_data) = offsets
    memory = Memory()
    code_type = memory.add(bytes(8))

    def string(text, width):
        start = ascii_data + (0 if width == 1 else 24 if version < 12 else 16)
        return memory.make({size: len(text), state: (width | 8 | 16 * (width == 1)) << 2,
                            start: text.encode("ascii" if width == 1 else "utf-16-le")})

    table = b"\2\1\4\x80\4\3" if version < 11 else b"\xd9\1\2\xe8\x43\1\xf8\xf1\2\0\0\0"
    shared = {kind: code_type, file: string("caf\xe9.py", 2), first_line: 3,
              lines: memory.make({size: len(table), data: table})}
    frame = memory.make({entry: b"\3"}) if version >= 12 else 0
    for function in ("outer", "inner"):
        address = memory.make({**shared, name: string(function, 1)})
        frame = memory.make({previous: frame, code: address,
                             position: 2 + (address + bytecode if bytecode else 0),
                             **({entry: bytes([not frame])} if version >= 11 else {})})
    if version in (11, 12):
        frame = memory.make({8 * (version == 11): frame, 16: memory.add(bytes(24))})
    interpreter = memory.make({threads: memory.make({thread_id: 0x7000, thread_frame: frame})})
    if version > 12:
        indices = rows[version]
        described = {8 * index: offset for index, offset in zip(indices, offsets)}
        runtime = memory.make({0: b"xdebugpy", **described, 8 * indices[0]: 8, 8: interpreter})
    else:
        runtime = memory.make({interpreters: interpreter})
    marker = {9: "PyCMethod_New", 10: "Py_NewRef"}.get(version, "Py_Version")
    memory.symbols = {"_PyEval_EvalFrameDefault": START, "_PyRuntime": runtime,
                      "PyCode_Type": code_type, marker: memory.add(words(3 << 24 | version << 16))}
    return memory.file(memory.add(2 * words(START, START, 0x7010, 0, 0, 0) + bytes(48)))


def luajit(on_trace):
    """Two calls, sampled in the machine, in a helper that it called, and in other C code."""
    memory = Memory()
    code = (b"\x49\x8b\x8e" + halves(16) + bytes.fromhex("488b04c1488b4058488b6c2410498996") +
            halves(8) + bytes.fromhex("4c8b75104981c6") + halves(0) + b"\x41\xc7\x86" + halves(0) +
            b"\xff\xff\xff\xff\x48\x89\xea\x90\x90")
    machine = memory.symbols["luaJIT_setmode"] = memory.section(".text", padded(code))
    memory.section(".eh_frame", eh_frame(START + len(memory.data), machine, len(code)))
    chunk, lines = memory.make({20: halves(6), 24: b"@a.lua\0"}), memory.add(b"\1\2\3")
    prototypes = [memory.make({9: b"\7", 12: halves(4), 64: chunk, 72: halves(line, 4), 80: lines},
                              104 + 16) for line in (1, 7)]
    outer, inner = [0x1fff7 << 47 | memory.make({32: at + 104}) for at in prototypes]
    call, pc = [at + 104 + 8 for at in prototypes]
    stack = memory.add(words(0, 0, outer, 16 | 1, inner, call, 0, 0))
    base = stack + 48
    traces = memory.add(words(0, memory.make({64: prototypes[1], 72: pc})))
    state = memory.add(words(1, base if on_trace else 0, traces))
    thread = memory.make({16: state, 32: base, 48: stack + 64, 56: stack}, 88)
    record = memory.make({24: pc, 32: base, 56: machine + len(code) - 5, 80: thread, 88: pc},
                         64 + 80, unit=16) + 64
    memory.set(thread, {80: record})
    return memory.file(memory.add(words(machine, record, 0, base, pc, 0,
                                        1, record - 48, 0, 0, pc, base,
                                        machine, record - 8, 0, base, call, 0)))


JVM_STATICS = ["version", "heaps", "call_stub_return", "object_heap"]
JVM_SIZES = {"block_size": 16, "place_size": 16, "constant_method_size": 48, "pool_size": 24}
# The members that each release lacks.
JVM_LACKS = {
    17: "immutable_data blob_mutable_data blob_relocation_size blob_data_offset blob_code_offset "
        "entry_offset deopt_offset scopes_offset class_source",
    25: "blob_code entry deopt scopes places_end metadata pool_source full_collections"}


def describe_jvm(memory, version):
    """Adds HotSpot's tables of its structures. Returns each member's offset or address."""
    source = (HERE.parents[1] / "util/runtime/hotspot/layout.c").read_text()
    at, ends, fields, types = {}, {}, b"", b""
    for member, kind, field in re.findall(r'WANT\((\w+), "([^"]+)", "?([\w.]+)', source):
        if member in at or member in JVM_LACKS[version].split():
            continue
        if member in JVM_SIZES:
            types += words(memory.text(kind), JVM_SIZES[member])
            continue
        family = re.sub("nmethod|CompiledMethod", "CodeBlob", re.sub(
            ".*Growable.*", "Array", kind.replace("Instance", "")))
        at[member] = ends.get(family, 0)
        ends[family] = at[member] + (16 if family == "CodeHeap" else 8)
        if member in JVM_STATICS:
            at[member] = memory.add(bytes(8))
        fields += words(memory.text(kind), memory.text(field), at[member])
    for name, value in {"Structs": memory.add(fields + bytes(24)), "StructEntryArrayStride": 24,
                        "StructEntryTypeNameOffset": 0, "StructEntryFieldNameOffset": 8,
                        "StructEntryAddressOffset": 16, "StructEntryOffsetOffset": 16,
                        "Types": memory.add(types + bytes(16)), "TypeEntryArrayStride": 16,
                        "TypeEntryTypeNameOffset": 0, "TypeEntrySizeOffset": 8}.items():
        memory.symbols[f"gHotSpotVM{name}"] = memory.add(words(value))
    return at


def jvm(version, machine=X86_64):
    """The call stub calls an interpreted method, which calls a compiled one with one inlined."""
    memory = Memory()
    at = describe_jvm(memory, version)

    def fields(**values):
        return {at[member]: value for member, value in values.items() if member in at}

    def numbers(*values):
        return bytes(value + (version >= 20) for value in values)

    def symbol(text):
        return memory.make(fields(symbol_length=len(text), symbol_body=text.encode()))

    holder = memory.make(fields(class_name=symbol("shop/Cart$$Lambda/0x01"), class_source=1))
    pool = memory.make({**fields(pool_holder=holder, pool_source=1),
                        32: words(symbol("Cart.java"), symbol("total"), symbol("price"))})
    constants = [memory.make({**fields(pool=pool, name_index=index, code_size=8, flags=1,
                                       total_words=8), 56: b"\3\xff" + numbers(4, 40) + b"\x11"},
                             64) for index in (2, 3)]
    methods = [memory.make(fields(constant_method=constant)) for constant in constants]
    names = [memory.text(name) for name in ("nmethod", "Interpreter", "StubRoutines")]
    heap = memory.add(bytes(3 * 256), 64)
    compiled, interpreter, stub = blobs = [heap + 256 * index + 16 for index in range(3)]
    places = memory.add(words(2, 0, 12, 4))
    scopes = memory.add(b"\0" + numbers(0, 1, 1, 1, 2, 3))
    metadata = memory.add(words(*methods))
    base = places if "immutable_data" in at else compiled
    code, after_call = 176, 176 + 12
    for blob, name in zip(blobs, names):
        memory.set(blob, {-16 + at["block_used"]: 1, code: bytes.fromhex(
            "554883ec109090e800000000" "4883c4105dc3"), **fields(
                blob_name=name, blob_size=240, blob_code=blob + code, blob_code_offset=code)})
    memory.set(compiled, fields(
        blob_frame_size=4, blob_frame_complete=5, method=methods[0], compile_id=1,
        entry=compiled + code, deopt=compiled + 230, deopt_offset=230, immutable_data=places,
        places=places - base, places_end=places + 32 - base, scopes=scopes,
        scopes_offset=scopes - base, metadata=metadata - base, blob_mutable_data=metadata))
    segments = memory.add(3 * b"\0\1\2\3" + b"\xff")
    heaps = memory.add(words(memory.make(fields(heap_memory=words(heap, heap + 3 * 256 + 64),
                                                heap_map=words(segments, 0), heap_shift=6))))
    memory.set(0, fields(version=version, call_stub_return=stub + after_call,
                         heaps=memory.make(fields(array_length=1, array_data=heaps)),
                         object_heap=memory.add(words(1, 1))))
    sp = memory.add(bytes(160))
    fp = sp + 112
    memory.set(sp, {16: words(fp, interpreter + after_call), 48: constants[0] + 50, 88: methods[0],
                    104: words(fp + 16, fp + 32, stub + after_call), 152: 0x400000})
    return memory.file(memory.add(words(
        compiled + at["compile_id"] - START, 2,
        compiled + code + 6, sp, fp, 0, 0,
        compiled + code + 1, sp + 16, fp, 0, 0,
        interpreter + code, sp + 32, fp, 0, constants[0] + 52,
        interpreter + code, sp + 24, 0, methods[1], sp + 32,
        stub + code + 6, sp, sp + 16, 0, 0)), machine)


def report(kind, body):
    return padded(halves(kind, 8 + len(body)) + body)


def heap_record(action, process, address, size, rest=b""):
    return halves(48 + len(rest), action, PID + process, PID + process) + words(
        1, address, size, START + 9) + rest


def heap_with_calls(process, version, anchor):
    """An allocation in a script, once with the hooks' own walk and once with a copy."""
    registers = words(0, 0x7010, 0x7000, 0x30010, 0, 0, 0, 0)
    code = report(0, struct.pack("<QI3H5B", 77, 3, 1, 4, 4, 1, 1, 1, process, version) + b"\0" +
                  b"f<in>\2\1\4\1")
    calls = report(1, words(0x7000) + struct.pack("<IHH", PID + process, 1, 2) +
                   words(0, 0x7018 * (process == 2), 77, 1, process == 2) +
                   2 * (words(77) + halves(1, anchor)))
    frames = 0x20100, START + 0x1300, START + 0x1400
    chain = report(2, words(2, 0, *frames))
    copy = report(4, words(0, 0, 0x7020, frames[0], 0x7030, frames[1], 0, frames[2]))
    return halves(4096, 0) + heap_record(0, process, 0x5000, 64, registers + chain + code + calls) \
        + heap_record(1, process, 0x6000, 64, registers + calls + copy)


def heap_of_native_program():
    registers = words(0, 0x7010, 0x7000, START + 1, 0, 0, 0, 0)
    chain = report(2, words(1, 0, START + 5, START + 9))
    first = heap_record(6, 0, 0, 0) + heap_record(0, 0, 0x5000, 64, registers + chain)
    return halves(len(first) + 8, 0) + first + halves(8, 8) + b"".join([
        heap_record(4, 0, 0x5000, 0), heap_record(1, 0, 0x5000, 96, registers + chain),
        heap_record(3, 0, 0x5000, 0), heap_record(2, 0, 0x100000, 3 << 12, registers + chain),
        heap_record(5, 0, 0x101000, 1 << 12)])


def jitdump():
    """One function with an unwinding record and lines, and one with neither, which is moved."""
    code = bytes.fromhex("554889e5e8000000005dc3")

    def record(kind, body):
        return halves(kind, 16 + len(body)) + words(1) + body

    def load(address, number, name):
        return record(0, words(0, address, address, len(code), number) + name + b"\0" + code)

    frames = eh_frame(START + 16, START, len(code))
    return (halves(0x4a695444, 1, 40, X86_64, 0, 1) + words(1, 0) +
            record(2, words(START, 1, START) + halves(3, 0) + b"a.py\0") +
            record(4, words(len(frames), 0, 0) + frames) + load(START, 1, b"py::f:a.py") +
            load(START + 256, 2, b"g") + record(1, words(0, 0, 0, START + 512, len(code), 2)))


def package_index(version):
    return (halves(version, 3, 2, 4) + words(0, 0x100000001, 0x200000002, 0) +
            halves(0, 1, 2, 0) + halves(1, 3, 8) + halves(0, 0, 0, 16, 8, 4) +
            halves(16, 8, 4, 16, 8, 4))


PYTHON_SOURCE = b'''class Job(Base):
    @logged(lambda: "\\"")
    async def wait(self): pass  # (
    def run(self,
            key=lambda: 1):
        """def \\
        """; return [x for x in \\\r
   self]
def main(): pass
'''

if __name__ == "__main__":
    for minor in (9, 10, 11, 12, 14):
        save("script", f"cpython-3.{minor}", cpython(minor))
    save("script", "luajit", luajit(False))
    save("script", "luajit-trace", luajit(True))
    save("jvm", "jdk-17", jvm(17))
    save("jvm", "jdk-25", jvm(25))
    save("jvm", "jdk-25-aarch64", jvm(25, AARCH64))
    save("heap", "native", heap_of_native_program())
    save("heap", "cpython", heap_with_calls(1, 10, 2))
    save("heap", "luajit", heap_with_calls(2, 1, 0x7029))
    save("jit", "unwinding", jitdump())
    save("package", "version-2", package_index(2))
    save("package", "version-5", package_index(5))
    save("cpython", "source", PYTHON_SOURCE)
    save("cpython", "locations", b"\xd9\1\2\xe8\x43\1\xf8\xf1\2\0\0\0\x80\0")
