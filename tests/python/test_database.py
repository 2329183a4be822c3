"""perf's database export mode, and the venv in which a script runs."""
import ast
import os
import sqlite3
import sys
from pathlib import Path

import pytest

from harness import compiled, in_env, perf, perf_sf, run
from scripting import both, perfs_script, write_script

PRINT_ROWS = """
    perf_db_export_mode = True
    for table in ("evsel machine thread comm comm_thread dso symbol branch_type sample call_path "
                  "call_return context_switch").split():
        globals()[table + "_table"] = lambda *row, table=table: print((table, *row))
"""
STACKS = """
    WITH RECURSIVE stacks(id, names) AS (
        SELECT 1, '' UNION ALL
        SELECT call_paths.id, names || ';' || name FROM call_paths, stacks, symbols
        WHERE parent_id = stacks.id AND symbols.id = symbol_id)
    SELECT names, count(*) FROM samples, stacks WHERE stacks.id = call_path_id GROUP BY names
"""


def phases():
    return compiled("gcc", "-O2", "-g", "-pthread", "-static", "phases.c", name="phases")


@pytest.mark.parametrize("options", [["-e", "cpu-clock:u", "--switch-events", "--sample-cpu"],
                                     ["-e", "page-faults:u", "-c", 1, "-d"]])
def test_the_rows_are_perfs(options):
    perf("record", "-N", "-o", "perf.data", *options, "--",
         "sh", "-c", f"{phases()}; exec {phases()}")
    tables = [[ast.literal_eval(line) for line in text.splitlines()]
              for text in both("perf.data", "-s", write_script(PRINT_ROWS))]

    def comparable(rows):
        """Names of ids stand for the ids, as far as both tools read the same symbols."""
        objects = {row[1]: row[3] for row in rows if row[0] == "dso"}
        symbols = {row[1]: row[3:] for row in rows if row[0] == "symbol"}
        for row in rows:
            if row[0] == "sample":
                name = objects.get(row[6])
                own = name == "phases" and symbols[row[7]][-1] in ("steady", "changing", "main")
                yield (*row[:6], name, own and (symbols[row[7]], row[8]), *row[9:12], *row[15:])
            elif row[0] == "dso" and row[3] == "phases":
                yield row[0], *row[2:]
            elif row[0] not in ("dso", "symbol"):
                yield row

    ours, theirs = (list(comparable(rows)) for rows in tables)
    assert {"thread", "comm", "comm_thread", "dso", "sample"} < {row[0] for row in ours}
    assert ours == theirs


def test_perfs_own_script_writes_our_stacks_to_sqlite():
    perf_sf("record", "-e", "cpu-clock:u", "-N", "--", phases())
    perf_sf("script", "-s", perfs_script("export-to-sqlite.py"), "out.db", "all", "calls",
            "callchains", env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    stacks = dict(sqlite3.connect("out.db").execute(STACKS))
    folded = [line.rsplit(" ", 1) for line in
              perf_sf("export", "--to", "folded", "--weight", "samples").stdout.splitlines()]
    assert sum(stacks.values()) == sum(int(count) for _, count in folded)
    for name in "kernel_of_steady", "changing", "second_thread":
        assert 0 < sum(count for names, count in stacks.items() if name in names) == sum(
            int(count) for names, count in folded if name in names)
    assert any(names.endswith(";main;steady;kernel_of_steady") for names in stacks)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("venv") / "perf.data"
    perf_sf("record", "-N", "-e", "page-faults:u", "-c", 1, "-o", path, "--", "true")
    return path


def in_venv(recording, venv, text):
    return perf_sf("script", "-i", recording, "-s", write_script(text), check=False,
                   env={**os.environ, "VIRTUAL_ENV": str(Path(venv).absolute())})


@pytest.mark.parametrize("options", [[], ["--copies"]])
def test_a_script_sees_what_the_venvs_python_does(recording, options):
    run(sys.executable, "-m", "venv", "--without-pip", *options, "my venv")
    (next(Path("my venv").glob("lib/*/site-packages")) / "only_here.py").write_text("")
    result = in_venv(recording, "my venv", """
        import importlib.util, only_here, sqlite3, sys
        print(sys.prefix, sys.executable, only_here.__file__, importlib.util.find_spec("pytest"))
        def process_event(sample): pass
    """)
    assert result.stdout == run(Path("my venv/bin/python").absolute(), "handlers.py").stdout
    assert not result.stderr


def test_a_venv_that_cannot_be_used_is_explained(recording):
    run(in_env("python-3.14", "python3"), "-m", "venv", "--without-pip", "newer")
    script = "print('ran')\ndef process_event(sample): pass"
    result = in_venv(recording, "newer", script)
    assert result.stdout == "ran\n"
    assert ("newer: it is of Python 3.14, and this perf-sf embeds Python %d.%d"
            % sys.version_info[:2]) in result.stderr
    assert "gone: it has no readable pyvenv.cfg" in in_venv(recording, "gone", script).stderr


def test_the_context_needs_no_import(recording):
    script = write_script("""
        from perf_trace_context import perf_sample_insn
        def process_event(sample):
            print(perf_sample_insn(perf_script_context))
    """)
    ours, theirs = both(recording, "-s", script)
    assert ours == theirs != ""
