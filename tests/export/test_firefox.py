"""The Firefox Profiler's own loader reads the export, and its figures are compared with ours."""
import contextlib
import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from harness import DATA, NPM, PERF_SF, WORKLOADS, in_env, lacking, perf_sf, run
from recordings import running, samples, wait_until
from scripting import with_tracefs
from waits import accounts, costs_by, times_by_thread, waits_program


@contextlib.contextmanager
def loaded(*options):
    """Gives a function that asks the loader about the export."""
    program = NPM / "@firefox-devtools/profiler-cli/dist/profiler-cli.js"
    if not program.exists():
        lacking("profiler-cli is not installed")
    perf_sf("export", "-o", "out.profile.json.gz", *options)
    # The path of its socket must be short.
    with tempfile.TemporaryDirectory() as folder:
        cli = in_env("node-24", "node"), program
        env = {**os.environ, "PROFILER_CLI_SESSION_DIR": folder}

        def ask(*words, check=True):
            return run(*cli, *words, "--session", "own", "--json", env=env, check=check)

        def has_loaded():
            answer = ask("status", check=False)
            return "still loading" not in answer.stdout + answer.stderr

        # "load" starts the same daemon, but gives up if that takes half a second.
        with running(*cli, "--daemon", Path("out.profile.json.gz").resolve(), "--session", "own",
                     env=env):
            wait_until(Path(folder, "current.txt").exists)
            wait_until(has_loaded)
            yield lambda *words: json.loads(ask(*words).stdout)


def totals(ask, *options):
    found = ask("thread", "functions", "--include-idle", "--limit", 9999, *options)["functions"]
    return {function["name"]: function["totalSamples"] for function in found}


def test_threads_waits_and_tracepoints():
    command = waits_program(), "mix", 100
    own = accounts(with_tracefs(PERF_SF, "record", "--off-cpu", "-e", "cpu-clock", "-e",
                                "syscalls:sys_enter_clock_nanosleep", *command).stdout)
    tid = own["mixed"].tid
    with loaded() as ask:
        threads = {thread["tid"]: thread for thread in ask("thread", "list")["threads"]}
        mixed = "--thread", threads[tid]["threadHandle"]
        functions = totals(ask, *mixed)
        markers = {kind["markerName"]: kind
                   for kind in ask("thread", "markers", *mixed)["byType"]}
        woken = ask("thread", "markers", "--search", "hold_lock", "--thread",
                    threads[own["waiter"].tid]["threadHandle"])
    assert threads[tid]["name"] == "mixed"
    assert threads[tid]["processName"] == " ".join(map(str, command))
    assert threads[tid]["cpuMs"] == pytest.approx(times_by_thread("on-cpu")[tid] / 1e6, rel=0.02)
    assert functions["sleep_once"] >= costs_by("sym", "off-cpu", "--tid", tid)["sleep_once"] / 1e6
    assert functions["sleep_once"] + functions["compute"] <= times_by_thread("wall")[tid] / 1e6
    assert markers["syscalls:sys_enter_clock_nanosleep"]["count"] == 11
    longest = max(each.period for each in samples()
                  if (each.event, each.tid) == ("offcpu-time", tid))
    assert markers["off-cpu"]["durationStats"]["max"] == pytest.approx(longest / 1e6)
    assert markers["off-cpu"]["topMarkers"][0]["hasStack"] and woken["filteredMarkerCount"] >= 1


def test_script_frames_have_their_category_and_lines():
    perf_sf("record", "-e", "cpu-clock", sys.executable, WORKLOADS / "py_mix.py", 2)
    with loaded() as ask:
        functions = totals(ask)
    folded = perf_sf("export", "--to", "folded").stdout.splitlines()
    assert functions["fib"] == sum(int(line.split()[-1]) for line in folded if ";fib" in line)
    profile = json.loads(gzip.decompress(Path("out.profile.json.gz").read_bytes()))
    shared, frames = profile["shared"], profile["shared"]["frameTable"]
    names = [shared["stringArray"][shared["funcTable"]["name"][each]] for each in frames["func"]]
    categories = {name: profile["meta"]["categories"][category]["name"]
                  for name, category in zip(names, frames["category"])}
    assert (categories["fib"], categories["_PyEval_EvalFrameDefault"]) == ("Script", "User")
    source = (WORKLOADS / "py_mix.py").read_text().splitlines()
    assert all("fib" in source[line - 1] or "n < 2" in source[line - 1]
               for name, line in zip(names, frames["line"]) if name == "fib" and line)


def test_an_input_without_a_timeline():
    Path("callgrind.out").write_text("events: Ir\nfn=main\n1 5\ncfn=work\ncalls=1 2\n1 7\n"
                                     "fn=work\n2 7\n")
    with loaded("-i", "callgrind.out") as ask:
        assert totals(ask) == {"main": 12, "work": 7}
    with loaded("-i", DATA / "format-1.perf.data", "-f") as ask:
        assert ask("thread", "list")["threads"]
