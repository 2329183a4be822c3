"""Names of generated code, from map files and jitdumps."""
import os
import re
import shutil
import struct
import time
from pathlib import Path

import pytest

import perfdata
from harness import CONDA, NOBODY, WORKLOADS, lacking, need_root, need_tool, perf_sf, run
from names import hottest, leaves, record

pytestmark = pytest.mark.usefixtures("cache")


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
