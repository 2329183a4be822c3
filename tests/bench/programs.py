"""The real programs that the recorder's benchmarks run."""
import sys

from harness import WORKLOADS, compiled, need_tool


def python(rounds):
    return [sys.executable, WORKLOADS / "py_mix.py", rounds]


def compiler(scale):
    return [need_tool("g++"), "-O2", f"-DN={scale}", "-c", WORKLOADS / "heavy_tmpl.cpp",
            "-o", "/dev/null"]


def sqlite():
    return [need_tool("sqlite3"), ":memory:", f".read {WORKLOADS / 'heavy.sql'}"]


def threads(rounds):
    return [compiled("g++", "-O2", "-g", "-pthread", "mt_inline.cpp", name="mt_inline"), rounds]
