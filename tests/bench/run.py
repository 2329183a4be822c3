"""Runs the benchmarks and prints one table. Arguments pick some by name: run.py unwind report

A benchmark is a module bench_NAME.py here whose rows() yields measure.Row. It runs in an empty
directory that is also its HOME.
"""
import importlib
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).absolute().parent
VERDICTS = {True: "met", False: "MISSED", None: ""}


def main(names):
    sys.path.insert(0, str(HERE.parent / "support"))
    os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    os.environ.pop("DEBUGINFOD_URLS", None)
    print("| Measure | perf-sf | Peer | Target | |\n|---|---|---|---|---|")
    for name in names or sorted(path.stem[len("bench_"):] for path in HERE.glob("bench_*.py")):
        with tempfile.TemporaryDirectory(prefix="bench-") as directory:
            os.chdir(directory)
            os.environ["HOME"] = directory
            print(f"| **{name}** | | | | |")
            for row in importlib.import_module(f"bench_{name}").rows():
                print("|", " | ".join([*row[:4], VERDICTS[row.met]]), "|", flush=True)


main(sys.argv[1:])
