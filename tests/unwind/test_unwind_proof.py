"""The unwinder against a shadow stack, libdw, objdump, and programs that know their own callers."""
import re
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest

import perfdata
from harness import BUILD, SANITIZED, compiled, lacking, need_tool, perf_sf, run

LIBRARIES = Path("/lib/x86_64-linux-gnu")
LOADER = "ld-linux-x86-64.so.2"

# libgcc overwrites its own return address and saved registers with the handler's, and longjmp's
# rules describe the frame that it jumps to.
JUMPERS = {"_Unwind_RaiseException", "_Unwind_Resume", "__longjmp"}
# Start-up code without a table, between saving the frame pointer and setting it.
NO_TABLE = {"__do_global_dtors_aux"}
# SFrame has no expressions, and recovers no rbx.
BEYOND_SFRAME = re.compile(r"by_expression|from_rbx|_dl_runtime_resolve_\w+|__longjmp")


def with_sframe(source, directory, *options):
    directory.mkdir(parents=True, exist_ok=True)
    perf_sf("sframe", "generate", source, "-o", directory / Path(source).name, *options)
    return directory / Path(source).name


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    """The steps taken, and counts by tables, verdict and function."""
    place = tmp_path_factory.mktemp("stepped")
    for name in (LOADER, "libc.so.6", "libm.so.6"):
        with_sframe(LIBRARIES / name, place)
    program = with_sframe(compiled("g++", "-O2", "-static-libstdc++", "-static-libgcc",
                                   "-Wl,-z,lazy", "stepped.cpp", name="stepped"), place)
    rounds = 1 if SANITIZED else 7
    lines = run(BUILD / "tools/single-step", place / LOADER, "--library-path", place, program,
                rounds, "libm.so.6", timeout=900).stdout.splitlines()
    rows = [line.split(None, 3) for line in lines[1:]]
    return int(lines[0].split()[1]), {(*row[:2], row[3]): int(row[2]) for row in rows}


@pytest.mark.parametrize("tables, source", [("sframe", "sframe"), ("dwarf", "eh_frame")])
def test_every_instruction_has_the_stack_of_its_calls(stepped, tables, source):
    steps, counts = stepped
    faults = {(verdict, function) for kind, verdict, function in counts
              if kind == tables and verdict not in ("frames", "whole")}
    jumping = {function for verdict, function in faults if verdict == "non-local-jump"}
    cut = {function for verdict, function in faults if verdict != "non-local-jump"} - NO_TABLE
    assert steps > (200_000 if SANITIZED else 1_000_000)
    assert not {fault for fault in faults if fault[0] in ("wrong", "misdescribed")}
    assert JUMPERS - cut <= jumping <= JUMPERS
    assert all(tables == "sframe" and BEYOND_SFRAME.fullmatch(function) for function in cut), cut
    in_jump = sum(counts[tables, "non-local-jump", function] for function in jumping)
    assert in_jump < 0.02 * steps
    assert counts[tables, "whole", "all"] > \
        (0.9 if tables == "sframe" else 0.998) * (steps - in_jump)
    other = "eh_frame" if source == "sframe" else "sframe"
    assert counts[tables, "frames", source] > 3 * steps and counts[tables, "frames", other] == 0


def sysroot(cpu):
    root = Path(f"/usr/{cpu}-linux-gnu")
    return root if (root / "lib/libc.so.6").exists() else lacking(f"no libc for {cpu}")


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64", "s390x"])
def test_every_address_of_libc_has_the_rules_of_libdw(cpu):
    libc = (LIBRARIES if cpu == "x86_64" else sysroot(cpu) / "lib") / "libc.so.6"
    *differences, total = run(BUILD / "tools/unwind-rules", libc).stdout.splitlines()
    assert differences == [] and int(total.split()[0]) > 1_000_000


def test_code_without_a_table_is_read_as_its_table_would_say():
    loader = LIBRARIES / LOADER
    listing = run(need_tool("objdump"), "-d", "--no-show-raw-insn", "-j", ".text", loader).stdout
    instructions = dict(re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.M))
    verdicts = dict(line.split() for line in
                    run(BUILD / "tools/unwind-code", loader).stdout.splitlines())
    assert list(verdicts) == list(instructions)
    counts = Counter(verdict for address, verdict in verdicts.items()
                     if not re.search(r"nop|xchg +%ax,%ax", instructions[address]))
    assert counts["wrong"] == 0 and counts["right"] > 0.25 * len(verdicts)


def test_aarch64_code_without_a_table_is_read_as_its_table_would_say():
    """This libc has functions with and without frame records."""
    libc = sysroot("aarch64") / "lib/libc.so.6"
    listing = run(need_tool("aarch64-linux-gnu-objdump"), "-d", "--no-show-raw-insn", "-j", ".text",
                  libc).stdout
    padding = set(re.findall(r"^ +([0-9a-f]+):\tnop", listing, re.M))
    lines = run(BUILD / "tools/unwind-code", libc).stdout.splitlines()
    counts = Counter(verdict for address, verdict in map(str.split, lines)
                     if address not in padding)
    assert counts["wrong"] == 0 and counts["open"] < 0.02 * counts.total()


class Snapshots(perfdata.Recording):
    """A stack-copy recording of what snapshot.c printed."""
    REGS_USER, STACK_USER, ABI_64 = 1 << 12, 1 << 13, 2

    def __init__(self, cpu, text):
        super().__init__(">" if cpu == "s390x" else "<")
        self.features[perfdata.ARCH] = self.string(cpu)
        self.maps, self.known = [], []
        self.comm(1, 7, "snapshot")
        for time, line in enumerate(text.splitlines(), 2):
            kind, rest = line.split(None, 1)
            if kind == "map":
                *numbers, path = rest.split()
                start, size, offset = (int(number, 16) for number in numbers)
                self.maps.append((start, size, offset, path))
                self.mmap(time, 7, start, size, path, offset)
            else:
                self.snapshot(time, kind, *([int(word, 16) for word in part.split()]
                                            for part in rest.split(";")))

    def snapshot(self, time, kind, registers, callers, stack):
        self.mask, size = (1 << len(registers)) - 1, 8 * len(stack)
        self.known.append((kind, registers[-1], callers))
        words = [0, self.ABI_64, *registers, size, *stack, size]
        self.add(perfdata.SAMPLE, self.pack("QIIQQIIQ", registers[-1], 7, 7, time, 1, 0, 0, 1000) +
                 self.pack(f"{len(words)}Q", *words), perfdata.USER)

    def attr(self, config):
        attr = bytearray(super().attr(config))
        struct.pack_into(self.order + "Q", attr, 24,
                         perfdata.SAMPLE_TYPE | self.REGS_USER | self.STACK_USER)
        struct.pack_into(self.order + "QI", attr, 80, self.mask, 32768)
        return bytes(attr)

    def place(self, address):
        """As script prints it."""
        return next(f"{address - start + offset:x} ({path})"
                    for start, size, offset, path in self.maps if 0 <= address - start < size)

    def patterns(self):
        """A timer may find a function that has not yet noted its caller, or has forgotten it."""
        for kind, pc, callers in self.known:
            frames = [re.escape(self.place(address)) + "\n" if address else "(.*\n)+"
                      for address in [pc, *callers]]
            frames.insert(1, "(.*\n){0,4}?" if kind == "timer" else "")
            yield kind, "".join(frames)


@pytest.mark.parametrize("cpu, flags, version", [
    ("aarch64", "", None), ("aarch64", "-static -mbranch-protection=pac-ret+leaf", None),
    ("aarch64", "-mbranch-protection=pac-ret+b-key -Wa,--gsframe -fomit-frame-pointer", None),
    ("aarch64", "-mbranch-protection=pac-ret", 3),
    ("aarch64", "-mbranch-protection=pac-ret -fno-asynchronous-unwind-tables -fno-unwind-tables",
     None),
    ("aarch64", "-fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables", None),
    ("s390x", "", None), ("s390x", "-static -march=z13", None),
    ("s390x", "-march=z13", 2), ("s390x", "-march=z13", 3),
])
def test_stack_copies_of_other_cpus_give_the_chain_that_the_program_knows(cpu, flags, version):
    program = compiled(f"{cpu}-linux-gnu-gcc", "-O2", "-fasynchronous-unwind-tables",
                       *flags.split(), "snapshot.c", name="snapshot")
    # One instruction at a time, so that the timer finds prologues and epilogues too.
    recording = Snapshots(cpu, run(need_tool(f"qemu-{cpu}"), "-L", sysroot(cpu), program,
                                   env={"QEMU_SINGLESTEP": "1"}).stdout)
    for *_, path in recording.maps:
        source = program if path == "/snapshot" else f"{sysroot(cpu)}{path}"
        copy = Path(f"fs{path}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if version:
            with_sframe(source, copy.parent, "--version", version)
        else:
            shutil.copy(source, copy)
    options = ["-i", recording.save(), "--symfs", "fs"]
    samples = perf_sf("script", *options, "-F", "ip,dso", "--no-inline").stdout.split("\n\n")[:-1]
    assert len(samples) == len(recording.known) > 150
    for sample, (kind, pattern) in zip(samples, recording.patterns()):
        chain = "".join(line.strip() + "\n" for line in sample.splitlines() if line)
        assert re.fullmatch(pattern, chain), (kind, chain)
    stats = perf_sf("report", *options, "--unwind-stats").stdout
    assert re.search(r"100.00% +whole", stats), stats
    assert bool(re.search(r" [1-9][\d.]*% +sframe", stats)) == bool(version or "gsframe" in flags)
