"""Programs built with -gsplit-dwarf, against the same programs built without it."""
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, WORKLOADS, need_tool, perf_sf, run
from perfdata import Recording

SOURCES = "symbols-inline.cpp", "other.cpp"
OTHER = """
static inline int twice(volatile int *n) { if (*n > 9) __builtin_abort(); return *n + *n; }
int other(volatile int *n) { int sum = 0; while (*n) sum += twice(n) * twice(n + 1); return sum; }
"""


def build(name, compiler, *flags):
    Path("other.cpp").write_text(OTHER)
    shutil.copy(WORKLOADS / SOURCES[0], ".")
    run(need_tool(compiler), "-O2", "-no-pie", *flags, "-c", *SOURCES)
    run(compiler, "-no-pie", "other.o", "symbols-inline.o", "-o", name)


def pack(packer):
    run(need_tool(packer), "-o", "split.dwp", "other.dwo", "symbols-inline.dwo")
    remove("*.dwo")


def remove(pattern):
    for path in Path().glob(pattern):
        path.unlink()


def addresses(program):
    start, size = next((int(words[3], 16), int(words[2], 16)) for words in
                       map(str.split, run("objdump", "-h", program).stdout.splitlines())
                       if words[1:2] == [".text"])
    return range(start, start + size)


def frames(program):
    return run(BUILD / "tools/symbolize", program, "mangled",
               input="".join(f"{address:x}\n" for address in addresses(program)))


@pytest.mark.parametrize("command, packer", [
    ("g++ -gdwarf-4", "dwp"), ("g++ -gdwarf-5", None), ("clang++ -gdwarf-4", "llvm-dwp"),
    ("clang++ -gdwarf-5", "llvm-dwp"), ("clang++ -gdwarf-5 -ffunction-sections", "llvm-dwp"),
    ("g++ -gdwarf-5 -fdebug-types-section", None)])
def test_dwo_files_and_packages(command, packer):
    build("whole", *command.split())
    build("split", *command.split(), "-gsplit-dwarf")
    expected = frames("whole").stdout
    assert "twice" in expected and frames("split").stdout == expected
    if packer:
        pack(packer)
        assert frames("split").stdout == expected


def test_a_package_that_is_stale_or_damaged():
    build("split", "clang++", "-g", "-gsplit-dwarf", "-O0")
    pack("llvm-dwp")
    build("split", "clang++", "-g", "-gsplit-dwarf")
    expected = frames("split")
    assert "twice" in expected.stdout and not expected.stderr
    os.mkdir("kept")
    run("cp", "other.dwo", "symbols-inline.dwo", "kept")
    remove("*.dwo")
    assert "of another build" in frames("split").stderr

    run("llvm-dwp", "-o", "good.dwp", *Path("kept").iterdir())
    run("objcopy", "--dump-section", ".debug_cu_index=index", "good.dwp", "unused")
    index = Path("index").read_bytes()
    for at in range(0, len(index), 4):
        Path("index").write_bytes(index[:at] + b"\xff" * 4 + index[at + 4:])
        run("objcopy", "--update-section", ".debug_cu_index=index", "good.dwp", "split.dwp")
        result = frames("split")
        assert result.stdout == expected.stdout or "of another build" in result.stderr


@pytest.mark.parametrize("packer", [None, "llvm-dwp"])
def test_an_archive_holds_the_split_files(packer):
    build("split", "clang++", "-g", "-gsplit-dwarf")
    if packer:
        pack(packer)
    recording = Recording()
    recording.mmap(1, 7, 0x400000, 0x10000, Path("split").absolute())
    for address in addresses("split"):
        recording.sample(address, 7, [address])
    expected = perf_sf("export", "--to", "folded", "-i", recording.save()).stdout
    assert "twice" in expected and not perf_sf("archive").stderr.count("warning")
    remove("*.dw?")
    assert ".dwo files are missing" in perf_sf("archive", "-o", "lacking.tar").stderr
    remove("split")
    perf_sf("archive", "-o", "again.tar", "perf.data.tar")
    assert perf_sf("export", "--to", "folded", "-i", "again.tar").stdout == expected
