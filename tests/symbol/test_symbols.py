"""Names, lines, inlined frames and instructions of ELF files, against LLVM and binutils."""
import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from harness import BUILD, WORKLOADS, compiled, need_tool, run

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
INLINE = WORKLOADS / "symbols-inline.cpp"


def tidy(position):
    """LLVM doubles a relative compilation directory, such as libc's."""
    return os.path.normpath(position) if position.startswith("/") else os.path.basename(position)


def symbolize(path, addresses, mode="mangled"):
    """Each address's frames as (name, position), innermost first, and the warnings."""
    result = run(BUILD / "tools/symbolize", path, mode,
                 input="".join(f"{address:x}\n" for address in addresses))
    frames = defaultdict(list)
    for line in result.stdout.splitlines():
        address, name, position = line.split("\t")
        frames[int(address, 16)].append((name, tidy(position)))
    return frames, result.stderr


def names(path, addresses, mode=""):
    frames = symbolize(path, addresses, mode)[0]
    return [frames[address][-1][0] for address in addresses]


def llvm_frames(path, addresses):
    text = run(need_tool("llvm-symbolizer"), "--obj", path, "--no-demangle", "--output-style=JSON",
               input="".join(f"{address:#x}\n" for address in addresses)).stdout
    return {int(entry["Address"], 16):
            [(frame["FunctionName"], tidy(f"{frame['FileName']}:{frame['Line']}"))
             for frame in entry["Symbol"]]
            for entry in map(json.loads, text.splitlines())}


def functions(path):
    """(start, size, name) of each function that has a size."""
    rows = re.findall(r"^(\w+) (\w+) [tTwW] (\S+)$", run("nm", "-S", path).stdout, re.M)
    return [(int(start, 16), int(size, 16), name) for start, size, name in rows]


def code_addresses(path, most=3000):
    every = sorted({start + i for start, size, _ in functions(path) for i in range(size)})
    return every[::len(every) // most + 1]


def assert_frames_equal_llvm(path, reference=None, addresses=None, least_depth=3):
    addresses = addresses or code_addresses(reference or path)
    ours, warnings = symbolize(path, addresses)
    theirs = llvm_frames(reference or path, addresses)
    assert not warnings
    assert max(map(len, theirs.values())) >= least_depth
    for address in addresses:
        # The outermost name is the symbol's, of which there may be several.
        if not theirs[address][-1][1].endswith(":0"):
            assert ours[address][:-1] == theirs[address][:-1], hex(address)
            assert ours[address][-1][1] == theirs[address][-1][1], hex(address)


def inline_program(compiler="g++", *flags):
    return compiled(compiler, "-O2", "-g", *flags, INLINE, name="inline")


def spin_program(compiler="gcc", *flags):
    return compiled(compiler, "-O2", "-g", "-fno-builtin", *flags, "symbols-spin.c", name="spin")


def test_inlined_frames_of_a_real_cpp_program():
    assert_frames_equal_llvm(compiled("g++", "-O2", "-g", "-pthread", WORKLOADS / "mt_inline.cpp",
                                      name="mt_inline"), least_depth=8)


@pytest.mark.parametrize("build", [
    "g++ -gdwarf-4", "g++ -flto", "g++ -no-pie", "g++ -ffunction-sections -Wl,--gc-sections",
    "clang++", "clang++ -gdwarf-4 -fuse-ld=lld", "aarch64-linux-gnu-gcc -xc++ -fno-exceptions",
    "s390x-linux-gnu-gcc -xc", "gcc -xc++ -m32 -shared -fPIC -nostdlib"])
def test_inlined_frames_from_each_toolchain(build):
    compiler, *flags = build.split()
    if "linux-gnu" in compiler:
        assert_frames_equal_llvm(spin_program(compiler), least_depth=2)
    else:
        assert_frames_equal_llvm(inline_program(compiler, *flags))


@pytest.mark.parametrize("order", [1, -1])
def test_units_that_debug_aranges_lists_and_units_that_it_lacks(order):
    listed = compiled("gcc", "-O2", "-g", "-c", "-Dmain=spin_main", "symbols-spin.c", name="spin.o")
    unlisted = compiled("clang++", "-O2", "-g", "-c", INLINE, name="inline.o")
    run("g++", *[listed, unlisted][::order], "-o", "mixed")
    assert run("readelf", "-wr", "mixed").stdout.count("Offset into .debug_info") == 1
    assert_frames_equal_llvm("mixed")


@pytest.mark.parametrize("flags, name", [
    ((), "symbols_inline::tally"),
    (("-Csymbol-mangling-version=v0",), "symbols_inline::tally::<usize>")])
def test_rust(flags, name):
    program = compiled("rustc", "-O", "-g", "-Cprefer-dynamic", *flags, "symbols-inline.rs",
                       name="symbols_inline")
    assert_frames_equal_llvm(program, least_depth=6)
    start, mangled = next((start, mangled) for start, _, mangled in functions(program)
                          if "5tally" in mangled)
    # Which mangling is the default depends on the compiler's version.
    assert names(program, [start]) == [name if flags or mangled.startswith("_ZN") else
                                       f"{name}::<usize>"]


def test_libc_through_its_build_id_debug_file():
    assert_frames_equal_llvm(LIBC, addresses=range(0x28000, 0x170000, 1999))
    assert "_int_malloc" in names(LIBC, range(0x28000, 0x170000, 999))


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_debug_sections(method):
    run("objcopy", f"--compress-debug-sections={method}", inline_program(), "packed")
    assert Path("packed").stat().st_size < inline_program().stat().st_size
    assert_frames_equal_llvm("packed", inline_program())


@pytest.mark.parametrize("build", ["g++ -gdwarf-4", "g++ -gdwarf-5", "clang++ -gdwarf-5"])
def test_split_dwarf(build):
    compiler, version = build.split()
    run(need_tool(compiler), "-O2", version, "-gsplit-dwarf", "-c", INLINE, "-o", "split.o")
    run(compiler, "split.o", "-o", "split")
    whole = inline_program(compiler, version)
    assert functions("split") == functions(whole)
    assert_frames_equal_llvm("split", whole)

    os.unlink("split.dwo")
    os.mkfifo("split.dwo")
    frames, warnings = symbolize("split", code_addresses(whole))
    assert ".dwo files are missing" in warnings
    assert any(position.startswith(str(INLINE)) for (_, position), in frames.values())


def test_dwz():
    for name in ("first", "second"):
        shutil.copy(inline_program(), name)
    run(need_tool("dwz"), "-m", "common.debug", "first", "second")
    assert_frames_equal_llvm("first", inline_program())

    os.unlink("common.debug")
    os.mkfifo("common.debug")
    assert "dwz made is missing" in symbolize("first", code_addresses("first"))[1]


@pytest.mark.parametrize("place", [".", ".debug"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_link(place, build_id):
    program = spin_program("gcc", f"-Wl,--build-id={build_id}")
    Path(place).mkdir(exist_ok=True)
    run("objcopy", "--only-keep-debug", program, f"{place}/spin.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={place}/spin.debug", program, "spin")
    starts = [start for start, _, _ in functions(program)]
    assert names("spin", starts) == [name for _, _, name in functions(program)]
    assert_frames_equal_llvm("spin", program, least_depth=2)

    other = spin_program("gcc", f"-Wl,--build-id={build_id}", "-DHOT=other")
    run("objcopy", "--only-keep-debug", other, f"{place}/spin.debug")
    assert names("spin", starts) == [f"spin+{start:#x}" for start in starts]


def test_mini_debug_info():
    run("objcopy", "--only-keep-debug", spin_program(), "mini")
    run("objcopy", "--strip-debug", "mini")
    run(need_tool("xz"), "mini")
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", spin_program(), "spin")
    expected = functions(spin_program())
    assert names("spin", [start for start, _, _ in expected]) == [name for _, _, name in expected]


def test_stripped_functions_are_bounded_by_their_unwind_entries():
    library = spin_program("gcc", "-shared", "-fPIC")
    run("strip", library, "-o", "libspin.so")
    for start, size, name in functions(library):
        assert set(names("libspin.so", range(start, start + size))) == {
            "main" if name == "main" else f"libspin.so+{start:#x}"}


def test_a_symbol_of_no_size_does_not_name_the_next_function():
    run("objcopy", "--strip-debug", "--strip-symbol=hot", spin_program(), "spin")
    start = next(start for start, _, name in functions(spin_program()) if name == "hot")
    assert names("spin", [start + 4]) == [f"spin+{start:#x}"]


@pytest.mark.parametrize("build", [
    "gcc", "gcc -fcf-protection=full -Wl,-z,ibtplt", "gcc -Wl,-z,now", "gcc -no-pie",
    "gcc -fuse-ld=gold", "gcc -fuse-ld=lld", "gcc -fuse-ld=lld -Wl,-z,force-ibt",
    "gcc -fuse-ld=mold", "aarch64-linux-gnu-gcc", "s390x-linux-gnu-gcc",
    "aarch64-linux-gnu-gcc -no-pie -Wl,-z,force-bti,-z,pac-plt"])
def test_plt_stubs_are_named_by_what_they_call(build):
    compiler, *flags = build.split()
    program = spin_program(compiler, *flags)
    objdump = need_tool(compiler.replace("gcc", "objdump"))
    text = run(objdump, "--disassemble=descend", program).stdout
    targets = {int(target, 16) for target in
               re.findall(r"\t(?:call|bl|brasl)\s+(?:%r14,)?(\w+) <", text)}
    run(need_tool("llvm-strip"), "-K", "hot", "-K", "descend", program, "-o", "spin")
    assert set(names("spin", targets)) - {"hot", "descend"} == {"clock@plt", "labs@plt"}
    assert names("spin", [target + 8 for target in targets]) == names("spin", targets)


def test_plt_stubs_of_indirect_functions():
    text = run("objdump", "-d", "-j", ".plt", LIBC).stdout
    stubs = [int(start, 16) for start in re.findall(r"^(\w+) <\*ABS\*.*@plt>:", text, re.M)]
    assert {"strlen@plt", "strnlen@plt"} <= set(names(LIBC, stubs))


def test_cpp_names_equal_those_of_binutils():
    path = run("g++", "-print-file-name=libstdc++.so").stdout.strip()
    text = run("nm", "-D", path).stdout
    starts = [int(start, 16) for start in re.findall(r"^(\w+) T ", text, re.M)]
    mangled = "\n".join(names(path, starts, "mangled"))
    assert names(path, starts) == run("c++filt", "-p", "-i", input=mangled).stdout.splitlines()


@pytest.mark.parametrize("prefix, path", [
    ("", "/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"),
    ("aarch64-linux-gnu-", "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1"),
    ("s390x-linux-gnu-", "/usr/s390x-linux-gnu/lib/libresolv.so.2")])
def test_instructions_equal_those_of_objdump(prefix, path):
    text = run(need_tool(f"{prefix}objdump"), "-dzw", "--no-show-raw-insn", "-j.text", path).stdout
    theirs = {int(start, 16): code for start, code in re.findall(r"^ *(\w+):\t(.*)", text, re.M)}
    ours = run(BUILD / "tools/symbolize", path, "code").stdout
    rows = [line.split() for line in ours.splitlines()]
    assert [int(address, 16) for address, _, _ in rows] == list(theirs)
    kinds = {"call": "addr32 call|call|bl|brasl", "jump": "jmp|b|j" + ("|jg" if prefix else ""),
             "branch": r"j(?!gnop|nop)\w+|b\.\w+|[ct]bn?z|brctg?|cl?g?[ir]j\w*"}
    for address, kind, target in rows:
        code = theirs[int(address, 16)]
        assert prefix or kind != "unknown", code
        direct = [(name, found.group(1)) for name, mnemonics in kinds.items()
                  if (found := re.match(rf"(?:{mnemonics})\s+(?:[^*]*[ ,])?(\w+) <", code))]
        assert (kind, target) == direct[0] if direct else target == "0", code


def test_the_vector_instructions_of_glibc_are_known():
    path = "/lib/x86_64-linux-gnu/libc.so.6"
    text = run("objdump", "-dw", "--no-show-raw-insn", "-j.text", path).stdout
    vector = set(re.findall(r"^ *(\w+):\t.*%(?:zmm|k\d)", text, re.M))
    kinds = dict(line.split()[:2]
                 for line in run(BUILD / "tools/symbolize", path, "code").stdout.splitlines())
    assert len(vector) > 1000 and {kinds.get(address) for address in vector} == {"plain"}
