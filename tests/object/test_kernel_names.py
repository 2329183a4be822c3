"""Names and lines of the kernel and its modules, from kallsyms, the cache and debug files."""
import itertools
import os
import random
import re
from pathlib import Path

import pytest

import perfdata
from harness import compiled, need_root, need_tool, perf, perf_sf, run
from kernels import addr2line, leaf_lines
from names import build, build_id, hottest, install, leaves

BUILD_ID_FEATURE, OS_RELEASE_FEATURE = 2, 4
KERNEL_TEXT = 0xffffffff9a000000

pytestmark = pytest.mark.usefixtures("cache")


def add_build_id(recording, path, hex_id):
    body = recording.pack("i", -1) + bytes.fromhex(hex_id).ljust(24, b"\0") + perfdata.padded(path)
    entry = recording.record(0, body, perfdata.KERNEL)
    recording.features[BUILD_ID_FEATURE] = recording.features.get(BUILD_ID_FEATURE, b"") + entry


def map_kernel(recording, start, size, path, offset=0):
    body = recording.pack("iIQQQ", -1, 0, start, size, offset) + perfdata.padded(path)
    recording.add_with_id(perfdata.MMAP, body, 0, 0, perfdata.KERNEL)


def kernel_recording(addresses, release, kernel_id=None):
    recording = perfdata.Recording()
    recording.features[OS_RELEASE_FEATURE] = recording.string(release)
    if kernel_id:
        add_build_id(recording, "[kernel.kallsyms]", kernel_id)
    map_kernel(recording, KERNEL_TEXT, 1 << 25, "[kernel.kallsyms]_text", KERNEL_TEXT)
    map_kernel(recording, 0xffffffffc0200000, 0x3000, "/lib/modules/1.0/snd-pcm.ko.xz")
    for number, address in enumerate(addresses, 1):
        recording.sample(number, 7, [address], context=perfdata.KERNEL)
    return recording


def store(cache, hex_id, kind, content):
    entry = cache / ".build-id" / hex_id[:2] / hex_id[2:] / kind
    entry.parent.mkdir(parents=True)
    entry.write_text(content)


def test_the_running_kernel_names_only_its_own_recordings():
    need_root()
    symbols = {name: int(address, 16) for address, name in re.findall(
        r"^(\w+) T (_text|schedule)$", Path("/proc/kallsyms").read_text(), re.M)}
    shifted = [KERNEL_TEXT + symbols["schedule"] - symbols["_text"] + 1]
    for release, kernel_id, expected in [(os.uname().release, None, "schedule"),
                                         (os.uname().release, "ab" * 20, "[unknown]"),
                                         ("2.6.0-other", None, "[unknown]")]:
        kernel_recording(shifted, release, kernel_id).save()
        assert leaves()[0] == [expected]


KALLSYMS = """ffffffff81000000 T _text
ffffffff81000100 t alias
ffffffff81000100 T first
ffffffff81000200 W second
ffffffff81000300 T _etext
ffffffffc0200000 t open_stream\t[snd_pcm]
ffffffffc0200400 t write_stream\t[snd_pcm]
ffffffffc0300000 t elsewhere\t[ext4]
"""
KERNEL_SAMPLES = [KERNEL_TEXT + 0x1ff, KERNEL_TEXT + 0x200, KERNEL_TEXT + 0x400, 0xffffffffc0200410]
KERNEL_NAMES = ["first", "second", "[unknown]", "write_stream"]


def test_kernel_and_module_names_from_a_file_the_cache_and_an_archive(cache):
    kernel_recording(KERNEL_SAMPLES, "1.0", "ab" * 20).save()
    Path("kallsyms").write_bytes(KALLSYMS.replace("\n", "\r\n").encode())
    assert leaves("--kallsyms", "kallsyms")[0] == KERNEL_NAMES
    assert "cannot read absent" in leaves("--kallsyms", "absent")[1]
    store(cache, "ab" * 20, "kallsyms", KALLSYMS)
    assert leaves()[0] == KERNEL_NAMES
    perf_sf("archive", "--buildid-dir", "none", "--kallsyms", "kallsyms")
    assert leaves("-i", "perf.data.tar", "--buildid-dir", "none")[0] == KERNEL_NAMES


@pytest.mark.parametrize("shuffled", [False, True])
def test_every_function_of_a_long_kallsyms_file_is_found(shuffled):
    lines = [f"{KERNEL_TEXT + 16 * n:x} t function{n}\n" for n in range(1, 1500)
             for _ in range(1 + n % 2)]
    if shuffled:
        random.Random(1).shuffle(lines)
    Path("kallsyms").write_text("".join([f"{KERNEL_TEXT:x} T _text\n", *lines]))
    kernel_recording([KERNEL_TEXT + 16 * n + end for n in range(1, 1500) for end in (0, 15)],
                     "1.0", "ab" * 20).save()
    assert leaves("--kallsyms", "kallsyms")[0] == [
        f"function{n}" for n in range(1, 1500) for _ in range(2)]


def test_a_module_from_another_boot_is_moved_or_left_unnamed(cache):
    recording = kernel_recording(KERNEL_SAMPLES[-1:], "1.0", "ab" * 20)
    add_build_id(recording, "/lib/modules/1.0/snd-pcm.ko.xz", "cd" * 20)
    recording.save()
    other_boot = KALLSYMS.replace("c0200000", "c01ffc00").replace("c0200400", "c0200000")
    store(cache, "ab" * 20, "kallsyms", other_boot.replace("c0200000", "c0200008"))
    assert leaves()[0] == ["[unknown]"]
    store(cache, "cd" * 20, "kallsyms", "ffffffffc01ffc00 r module start\n" + other_boot)
    assert leaves()[0] == ["write_stream"]


@pytest.mark.parametrize("order", itertools.permutations(range(3)))
def test_modules_whose_ranges_overlap_keep_their_own_code(order):
    """These sizes are as Linux lists them from 6.4: they count data that lies elsewhere."""
    base, modules = 0xffffffffc0600000, [("big", 0, 0x99000), ("a", 0x1d000, 0x1b000),
                                         ("b", 0x25000, 0x6000)]
    recording = kernel_recording([], "1.0", "ab" * 20)
    for name, start, size in (modules[index] for index in order):
        map_kernel(recording, base + start, size, f"[{name}]")
    for number, offset in enumerate([0x1cfff, 0x1d000, 0x25010, 0x26000, 0x50000], 1):
        recording.sample(number, 7, [base + offset], context=perfdata.KERNEL)
    recording.save()
    Path("kallsyms").write_text(KALLSYMS + "".join(
        f"{base + offset:x} t in_{name}\t[{name}]\n"
        for name, offset in [("big", 0), ("big", 0x1c000), ("a", 0x1d000), ("b", 0x25000)]))
    assert leaves("--kallsyms", "kallsyms")[0] == ["in_big", "in_a", "in_b", *["[unknown]"] * 2]


def test_a_kernel_that_lists_no_text_symbol_has_names_and_no_random_shift():
    for stext in (0xffffacc9d4a10000, 0xffffa61314a10000):
        recording = perfdata.Recording()
        map_kernel(recording, stext, 1 << 25, "[kernel.kallsyms]_stext", stext)
        recording.sample(1, 7, [stext + 0x110], context=perfdata.KERNEL)
        recording.save()
        Path("kallsyms").write_text("ffff800008010000 T _stext\nffff800008010100 T first\n")
        assert leaves("--kallsyms", "kallsyms")[0] == ["first"]
        assert "0xffff800080010110" in perf_sf("export", "--kallsyms", "kallsyms", "--to",
                                               "callgrind", "-o", "-").stdout


@pytest.mark.parametrize("tools, compiler, flags", [
    ("", "gcc", []), ("", "gcc", ["-gdwarf-4", "-gz", "-ffunction-sections"]), ("", "clang", []),
    ("aarch64-linux-gnu-", "gcc", []), ("s390x-linux-gnu-", "gcc", [])])
def test_a_module_has_the_lines_and_inlined_frames_of_its_debug_file(tools, compiler, flags):
    module = compiled(tools + compiler, "-O2", "-g", "-r", "-nostdlib", "-Wl,--build-id", *flags,
                      "symbols-spin.c", name="snd-pcm.ko")
    functions = re.findall(r"^(\w+) .* F (\S+)\s+(\w+) (\S+)$",
                           run(need_tool(f"{tools}objdump"), "-t", module).stdout, re.M)
    sections = sorted({section for _, section, _, _ in functions}, reverse=True)
    kallsyms, addresses, expected = [], [], []
    for value, section, size, name in functions:
        place, start = 0xffffffffc0200000 + 0x400 * sections.index(section), int(value, 16)
        kallsyms.append(f"{place + start:x} t {name}\t[snd_pcm]\n")
        offsets = range(start, start + int(size, 16), 4)
        addresses += [place + offset for offset in offsets]
        expected += addr2line(module, section, offsets, tools)
    Path("kallsyms").write_text(KALLSYMS.split("ffffffffc0")[0] + "".join(kallsyms))
    recording = kernel_recording(addresses, "1.0", "ab" * 20)
    add_build_id(recording, "/lib/modules/1.0/snd-pcm.ko.xz", build_id(module))
    recording.save()
    for folder in ("root/lib/modules/1.0", "root/usr/lib/debug/lib/modules/1.0/sound"):
        Path(folder).mkdir(parents=True)
    Path("root/lib/modules/1.0/modules.dep").write_text(
        "pcm.ko: sound/snd-pcm.ko.xz\nsound/snd-pcm.ko.xz:\n")
    install(module, f"{folder}/snd-pcm.ko")
    assert [lines for _, lines in leaf_lines("--symfs", "root", "--kallsyms", "kallsyms")] \
        == expected
    assert any(len(lines) > 1 for lines in expected)


def test_vmlinux_gives_names_lines_and_code():
    vmlinux = build("-no-pie", "-Wl,--defsym=_text=_init")
    symbols = {name: int(address, 16) for address, name in re.findall(
        r"^(\w+) . (\w+)$", run("nm", vmlinux).stdout, re.M)}
    shift = re.search(r"(\w+):\t.*\tshl", run("objdump", "--disassemble=hot", vmlinux).stdout)
    kernel_recording([KERNEL_TEXT + int(shift.group(1), 16) - symbols["_text"]], "1.0",
                     build_id(vmlinux)).save()
    Path("root/boot").mkdir(parents=True)
    install(vmlinux, "root/boot/vmlinux-1.0")
    text = perf_sf("annotate", "--symfs", "root", "hot").stdout
    assert re.search(r"100.00% +\d+ \|.*inlined line", text)
    assert re.search(r"100.00% +ffffffff81\w+ +shl ", text)
    install(build("-no-pie", "-DHOT=other"), "root/boot/vmlinux-1.0")
    assert hottest("--symfs", "root") == "[unknown]"


def test_kernel_names_equal_perfs_and_come_from_the_cache(cache):
    need_root()
    perf_sf("record", "-e", "cpu-clock:k", "--call-graph", "no", "--",
            "dd", "if=/dev/urandom", "of=/dev/null", "bs=4k", "count=4000")
    theirs = perf("--buildid-dir", cache, "script", "-F", "ip,sym").stdout
    assert leaves()[0] == [line.split()[1] for line in theirs.splitlines()]
    name = hottest()
    kallsyms, = cache.glob("?kernel.kallsyms?/*/kallsyms")
    kallsyms.write_text(kallsyms.read_text().replace(f" {name}\n", " from_the_cache\n"))
    assert hottest() == "from_the_cache"
