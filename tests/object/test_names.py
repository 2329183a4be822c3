"""Names in recordings: only ever those of the code that ran, wherever its files have gone."""
import itertools
import json
import os
import random
import re
import shutil
import struct
import tempfile
import threading
import time
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import perfdata
from harness import CONDA, PERF_SF, SANITIZED, WORKLOADS, compiled, lacking, need_root, need_tool
from harness import perf, perf_sf, python, refusal, run
from kernels import addr2line, leaf_lines

BUILD_ID_FEATURE, OS_RELEASE_FEATURE = 2, 4
KERNEL_TEXT = 0xffffffff9a000000
NOBODY = 65534


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def build(*flags):
    return compiled("gcc", "-O2", "-g", "-fno-builtin", *flags, "symbols-spin.c", name="spin")


def install(program, path="spin"):
    """Replaces the file as a linker does."""
    Path(path).unlink(missing_ok=True)
    shutil.copy(program, path)


def record(*command, options=(), **run_options):
    return perf_sf("record", "-e", "cpu-clock:u", "--unwinder", "user", *options, "--", *command,
                   **run_options)


def perf_record(*command, options=()):
    perf("--buildid-dir", os.environ["PERF_BUILDID_DIR"], "record", "-q", "--no-bpf-event",
         "-e", "cpu-clock:u", "-o", "perf.data", *options, "--", *command)


def leaves(*options):
    """Each sample's function, and the warnings."""
    result = perf_sf("script", "-G", "-F", "ip,sym", *options)
    return [line.split(None, 1)[1] for line in result.stdout.splitlines()], result.stderr


def hottest(*options):
    return Counter(leaves(*options)[0]).most_common(1)[0][0]


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout).group(1)


def until_cached(program):
    """A shell command that waits for the recorder, which cannot read a file that has gone."""
    name = build_id(program)
    return f"until [ -e cache/.build-id/{name[:2]}/{name[2:]}/elf ]; do sleep 0.01; done"


def assert_shown_by_address():
    names, warnings = leaves()
    assert not {"hot", "other"} & set(names) and "[unknown]" in names
    assert len(re.findall(r"/spin is not the build that was recorded", warnings)) == 1


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_the_cache_keeps_the_recorded_build(ids, cache):
    install(build(f"-Wl,--build-id={ids}"))
    record("./spin")
    shutil.copy(build(f"-Wl,--build-id={ids}", "-DHOT=other"), "spin")
    assert hottest() == "hot"
    os.unlink("spin")
    assert hottest() == "hot"


@pytest.mark.parametrize("ids", ["sha1", "none"])
@pytest.mark.parametrize("replace", [install, partial(shutil.copy, dst="spin")])
def test_a_rebuilt_program_never_lends_its_names(ids, replace, cache):
    install(build(f"-Wl,--build-id={ids}"))
    record("./spin", options=["-N"])
    assert not cache.exists() and hottest() == "hot"
    time.sleep(0.02)
    replace(build(f"-Wl,--build-id={ids}", "-DHOT=other"))
    assert_shown_by_address()


def test_a_program_rebuilt_during_the_recording_keeps_both_builds_apart():
    install(build())
    other = build("-DHOT=other")
    record("sh", "-c", f"./spin; {until_cached(build())}; rm spin; "
           f"cp {other} spin; ./spin; {until_cached(other)}; rm spin")
    names = [name for name in leaves()[0] if name in ("hot", "other")]
    assert names == sorted(names) and names[0] == "hot" and names[-1] == "other"


def test_perfs_header_may_describe_a_build_that_never_ran():
    install(build())
    perf_record("sh", "-c", f"./spin; cp {build('-DHOT=other')} new; mv new spin")
    assert_shown_by_address()


def test_perf_and_perf_sf_read_each_others_cache(cache):
    install(build())
    perf_record("./spin")
    os.unlink("spin")
    assert hottest() == "hot"

    install(build("-DHOT=other"))
    record("./spin")
    os.unlink("spin")
    assert " other" in perf("--buildid-dir", cache, "script", "-G", "-F", "ip,sym").stdout


def test_a_process_in_another_mount_namespace_has_its_own_files():
    need_root()
    install(build("-DHOT=other"))
    inside = build("await-input.c")
    record("unshare", "-m", "sh", "-ec",
           f"mount --bind {inside} spin; {until_cached(inside)} | ./spin")
    names, warnings = leaves()
    assert "hot" in names and "other" not in names and not warnings


def test_a_program_under_tmp_perf_is_no_jit_map():
    with tempfile.TemporaryDirectory(prefix="perf-", dir="/tmp") as directory:
        install(build(), f"{directory}/spin")
        record(f"{directory}/spin", options=["-N"])
        assert hottest() == "hot"


def test_symfs():
    install(build())
    record("./spin", options=["-N"])
    os.renames("spin", f"root{Path.cwd()}/spin")
    assert (hottest(), hottest("--symfs", "root")) == ("[unknown]", "hot")


def test_root_does_not_use_another_users_cache(cache):
    need_root()
    install(build())
    record("./spin")
    os.chown(cache, NOBODY, NOBODY)
    install(build("-DHOT=other"))
    assert "belongs to another user" in leaves()[1] and hottest() == "[unknown]"
    assert hottest("-f") == "hot"
    assert "belongs to another user" in record("./spin").stderr
    assert not list(cache.glob(f"**/{build_id('spin')}"))


def test_root_writes_no_cache_through_another_users_home():
    need_root()
    for directory in ("home", "target"):
        os.mkdir(directory)
    os.symlink("../target", "home/.debug")
    os.chown("home", NOBODY, NOBODY)
    result = record(build(), env={**os.environ, "PERF_BUILDID_DIR": "home/.debug"})
    assert "belongs to another user" in result.stderr and not os.listdir("target")


def test_a_program_of_holes_is_neither_read_nor_copied(cache):
    install(build("-Wl,--build-id=none"))
    os.truncate("spin", 1 << 29)
    assert "spin is not read, because it is large and almost all holes" in record("./spin").stderr
    assert not list(cache.glob("**/spin"))


@pytest.mark.parametrize("link", ["ok-spin.debug", "./_spin.debug"])
def test_a_debug_link_holds_no_directory(link):
    run("objcopy", "--only-keep-debug", build(), "xx-spin.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=xx-spin.debug", build(), "spin")
    Path("spin").write_bytes(Path("spin").read_bytes().replace(b"xx-spin.debug", link.encode()))
    os.rename("xx-spin.debug", link)
    record("./spin")
    assert ("hot" in leaves()[0]) == ("/" not in link)


def test_paths_in_a_recording_never_block():
    os.mkfifo("fifo")
    os.mkfifo("jit-7.dump")
    recording = perfdata.Recording()
    paths = [Path("fifo").absolute(), Path("jit-7.dump").absolute(), "/dev/tty", "/", "//anon"]
    for number, path in enumerate(paths, 1):
        recording.mmap(number, 7, number << 20, 4096, path)
        recording.sample(10 + number, 7, [number << 20])
    recording.save()
    assert leaves()[0] == ["[unknown]"] * len(paths)
    perf_sf("archive", timeout=10)


class Server(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_error(self, *_):
        pass


@pytest.fixture
def debuginfod(tmp_path):
    server = HTTPServer(("127.0.0.1", 0), partial(Server, directory=tmp_path / "served"))
    server.requests = []
    server.environment = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                          "DEBUGINFOD_CACHE_PATH": str(tmp_path / "fetched"), "no_proxy": "*"}
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def test_debuginfod_is_asked_only_for_what_is_missing(debuginfod):
    served = f"/buildid/{build_id(build())}"
    Path(f"served{served}").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", build(), f"served{served}/debuginfo")
    run("strip", build(), "-o", "spin")
    record("./spin", options=["-N"], env=debuginfod.environment)
    assert hottest() != "hot" and not debuginfod.requests

    def script():
        return perf_sf("script", "-F", "ip,sym", env=debuginfod.environment).stdout

    assert " hot\n" in script() and " stir (inlined)\n" in script()
    assert debuginfod.requests == [f"{served}/debuginfo"]
    os.rename("spin", f"served{served}/executable")
    assert " hot\n" in script()
    assert debuginfod.requests[1:] == [f"{served}/executable"]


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


def jit_recording(samples, dump=False):
    """Its files go under root/, for --symfs."""
    recording = perfdata.Recording()
    recording.mmap(1, 7, 0x10000, 0x10000, "//anon")
    if dump:
        recording.mmap(2, 7, 0x90000, 4096, "/tmp/jit-7.dump")
        attr = bytearray(recording.attr(perfdata.CPU_CLOCK))
        attr[43] |= 2  # use_clockid
        attr[92] = time.CLOCK_MONOTONIC
        recording.attr = lambda config: bytes(attr)
    for moment, address in samples:
        recording.sample(moment, 7, [address])
    recording.save()
    Path("root/tmp").mkdir(parents=True)


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_map_files(start, newline):
    jit_recording([(10, 0x10000), (11, 0x1011f), (12, 0x10200), (13, 0x10120)])
    lines = ["10000 100 a; b<(c)> d", "0x10100 0x20 old", "", "0x10100 0x20 new \x1b[2J",
             "10200 1 last"]
    Path("root/tmp/perf-7.map").write_bytes((start + newline.join(lines)).encode())
    assert leaves("--symfs", "root") == (["a; b<(c)> d", "new \\x1b[2J", "last", "[unknown]"], "")


def test_root_does_not_use_another_users_map_file():
    need_root()
    jit_recording([(10, 0x10000)])
    Path("secret").write_text("10000 100 name\n")
    os.symlink(Path("secret").absolute(), "root/tmp/perf-7.map")
    for path in ("root/tmp/perf-7.map", "secret"):
        os.lchown(path, NOBODY, NOBODY)
        names, warnings = leaves("--symfs", "root")
        assert names == ["[unknown]"] and "belongs to another user" in warnings
        assert hottest("--symfs", "root", "-f") == "name"
        os.lchown(path, 0, 0)


@pytest.mark.parametrize("order", "<>")
def test_jitdump_names_the_code_of_each_samples_time(order):
    def entry(kind, moment, layout, *values, tail=b""):
        body = struct.pack(order + layout, *values) + tail
        return struct.pack(order + "IIQ", kind, 16 + len(body), moment) + body

    def load(moment, number, name):
        return entry(0, moment, "IIQQQQ", 7, 7, 0x10000, 0x10000, 16, number,
                     tail=name + b"\0" + b"\x90" * 16)

    lines = b"".join(struct.pack(order + "QII", 0x10000 + offset, line, 0) + name
                     for offset, line, name in [(0, 3, b"a.js\0"), (4, 8, b"\xff\0")])
    jit_recording([(5, 0x10000), (15, 0x10000), (25, 0x10000), (26, 0x10100), (35, 0x10105)], True)
    Path("root/tmp/jit-7.dump").write_bytes(b"".join([
        struct.pack(order + "6I2Q", 0x4a695444, 1, 40, 62, 0, 7, 0, 0), load(10, 1, b"early"),
        entry(99, 11, "Q", 0), entry(2, 20, "QQ", 0x10000, 2, tail=lines), load(20, 2, b"late"),
        entry(1, 30, "IIQQQQQ", 7, 7, 0x10100, 0x10000, 0x10100, 16, 2), load(40, 3, b"cut")[:-5]]))
    assert leaves("--symfs", "root") == (["[unknown]", "early", "late", "[unknown]", "late"], "")
    text = perf_sf("script", "--symfs", "root", "-G", "-F", "ip,sym,srcline").stdout
    assert re.findall(r"a\.js:\d+", text) == ["a.js:3", "a.js:8"]


def record_jit(*command):
    """Records a program and removes its map file, so that names must come from the cache."""
    record("sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *command)
    Path(f"/tmp/perf-{Path('pid').read_text().strip()}.map").unlink(missing_ok=True)
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()


FIBONACCI = "function fib(n) {\n  return n < 2 ? n : fib(n - 1) + fib(n - 2);\n}\nfib(34);\n"


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(flag, cache):
    Path("fib.js").write_text(FIBONACCI)
    record_jit(need_tool("node"), flag, "fib.js")
    name = hottest()
    assert re.search(r":[*^~+]?fib ", name)
    perf_sf("archive")
    shutil.rmtree(cache)
    assert hottest("-i", "perf.data.tar") == name
    if flag == "--perf-prof":
        assert " call " in perf_sf("annotate", "-i", "perf.data.tar", name).stdout


def test_python():
    python = CONDA / "bin/python3.12"
    if not python.exists():
        lacking("Python 3.12 is not installed")
    record_jit(python, "-S", "-X", "perf", "-c", "def busy(): sum(range(3000000))\nbusy()")
    assert " py::busy:<string>\n" in perf_sf("script", "--no-inline", "-F", "ip,sym").stdout


def test_java():
    run(need_tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", ".", WORKLOADS / "Spin.java")
    record_jit(need_tool("java"), "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
               "-XX:+PreserveFramePointer", "-XX:-Inline", "-XX:-UsePerfData", "-cp", ".", "Spin")
    assert any("Spin.churn" in name for name in leaves()[0])


def test_a_map_file_in_a_container():
    need_root()
    node = f"{need_tool('node')} --perf-basic-prof --logfile=/dev/null --no-logfile-per-isolate"
    record("unshare", "-mpf", "sh", "-c", f"mount -t tmpfs none /tmp && exec {node} -",
           input=FIBONACCI + "const timer = setInterval(() => require('fs').existsSync("
           "'cache/tmp/perf-1.map') && clearInterval(timer), 10);")
    assert re.search(r":[*^~+]?fib ", hottest())


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_an_archive_needs_nothing_else(ids, cache):
    program = build(f"-Wl,--build-id={ids}")
    run("objcopy", "--only-keep-debug", program, "spin.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=spin.debug", program, "spin")
    perf_record("./spin", options=["-N", "-F", "1000", "--call-graph", "dwarf"])
    fields = ("-F", "ip,sym,dso,srcline")
    expected = perf_sf("script", *fields).stdout
    assert "symbols-spin.c:" in expected and "__libc_start_call_main" in expected
    perf_sf("archive", "perf.data", "-o", "packed")
    assert Path("packed").stat().st_mode & 0o777 == 0o600
    assert run("tar", "-xOf", "packed", "perf.data", text=False).stdout == \
        Path("perf.data").read_bytes()

    for path in ("spin", "spin.debug", "perf.data"):
        os.unlink(path)
    assert perf_sf("script", "-i", "packed", "--symfs", "/nowhere", *fields).stdout == expected
    piped = run("sh", "-c", f"cat packed | {PERF_SF} script -i - {' '.join(fields)}")
    assert piped.stdout == expected
    assert " shl " in perf_sf("annotate", "-i", "packed", "hot").stdout
    perf_sf("archive", "packed", "-o", "again")
    assert Path("again").read_bytes() == Path("packed").read_bytes()


def test_bad_archives_and_requests_are_refused():
    recording = perfdata.Recording()
    recording.mmap(1, 7, 0x10000, 4096, "/no/such/program")
    recording.sample(2, 7, [0x10000])
    recording.save()
    assert "/no/such/program was not found" in perf_sf("archive").stderr
    whole = Path("perf.data.tar").read_bytes()
    for content, cause in [(whole[:1600], "cut short"),
                           (whole[:1030] + b"X" + whole[1031:], "damaged at offset 1024"),
                           (whole[:512] + b"9" + whole[513:], "unknown version")]:
        Path("bad.tar").write_bytes(content)
        assert cause in refusal("script", "-i", "bad.tar")
    refusal("archive", "-o", "perf.data")
    assert Path("perf.data").read_bytes() == recording.as_file()
    Path("text").write_text("events: Ir\nfn=main\n1 2\n")
    refusal("archive", "text")
    assert not Path("text.tar").exists()


def test_a_merged_profile_takes_code_from_the_input_that_has_it():
    install(build())
    record("./spin", options=["-N"])
    perf_sf("archive", "-o", "spin.tar")
    os.remove("spin")
    for first, second in [("perf.data", "spin.tar"), ("spin.tar", "perf.data")]:
        text = perf_sf("annotate", "--json", "hot", "-i", first, "-i", second).stdout
        hot, = json.loads(text)["functions"]
        assert any(row["text"].startswith("ret") for row in hot["instructions"])


def test_a_profile_keeps_its_archive_and_a_pickle_finds_the_file():
    """The export moves callers to the start of their calls, which takes the machine code."""
    install(build())
    record("./spin", options=["-N", "-g"])
    perf_sf("archive", "-o", "spin.tar")
    python("-c", """if True:
        import os, pickle, perfsf
        profile = perfsf.merge([perfsf.load("spin.tar")])
        os.remove("spin.tar")
        pickle.loads(pickle.dumps(profile)).export("found", "callgrind")
        os.remove("spin")
        profile.export("kept", "callgrind")
        pickle.loads(pickle.dumps(profile)).export("missing", "callgrind")""")
    found, kept, missing = (re.findall(r"^(?:0x|[-+*]).*", Path(name).read_text(), re.M)
                            for name in ("found", "kept", "missing"))
    assert kept == found != missing


def test_a_loaded_profile_does_not_hold_the_recording_in_memory():
    recording = perfdata.Recording()
    recording.mmap(1, 7, 0x400000, 0x4000, build())
    for _ in range(8000):
        recording.sample(2, 7, [0x401000] * 1000)
    perf_sf("archive", recording.save(), "-o", "big.tar")
    assert os.path.getsize("big.tar") > 60 << 20
    program = """if True:
        import sys, perfsf
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        before = resident()
        profile = perfsf.load(sys.argv[1], jobs=1)
        print(resident() - before)"""
    for path, piped in [("big.tar", b""), ("-", Path("big.tar").read_bytes())]:
        growth = int(python("-c", program, path, input=piped, text=False).stdout)
        assert SANITIZED or growth < 20 << 20
