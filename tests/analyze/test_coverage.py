"""Coverage from callgrind files, against gcov on the same program."""
import gzip
import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from callgrind import COUNT_EVERYTHING, valgrind
from harness import WORKLOADS, compiled, need_tool, perf_sf, refusal, run

SOURCE = WORKLOADS / "conditions.c"
LINES = SOURCE.read_text().split("\n")


def line_of(word):
    return next(number for number, text in enumerate(LINES, 1) if f"/* {word} */" in text)


@pytest.fixture(scope="module")
def program():
    return compiled("gcc", "-g", "conditions.c", name="conditions")


@pytest.fixture(scope="module")
def runs(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return [valgrind(folder / f"out{len(words)}", *COUNT_EVERYTHING, program, *words)
            for words in ([], ["more"])]


def traced(*arguments):
    """Counts by function, counts by line, and the sorted branch counts of each line."""
    text = perf_sf("coverage", "--lcov", *arguments).stdout
    branches = defaultdict(list)
    for line, count in re.findall(r"^BRDA:(\d+),\d+,\d,(.*)", text, re.M):
        branches[int(line)].append(0 if count == "-" else int(count))
    return ({name: int(count) for count, name in re.findall(r"^FNDA:(\d+),(.*)", text, re.M)},
            {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", text, re.M)},
            {line: sorted(counts) for line, counts in branches.items()})


@pytest.mark.parametrize("count", [1, 2])
def test_counts_are_gcovs(runs, count):
    run(need_tool("gcc"), "--coverage", SOURCE, "-o", "conditions")
    for words in ([], ["more"])[:count]:
        run("./conditions", *words)
    run(need_tool("gcov"), "-b", "--json-format", *Path().glob("*.gcda"))
    (file,) = json.load(gzip.open(next(Path().glob("*.gcov.json.gz"))))["files"]
    functions, lines, branches = traced(*runs[:count])
    assert functions == {entry["name"]: entry["execution_count"] for entry in file["functions"]}
    assert branches == {line["line_number"]: sorted(way["count"] for way in line["branches"])
                        for line in file["lines"] if line["branches"]}
    # gcov puts a function's entry on its name, and the line table on its braces.
    starts = {entry["start_line"] for entry in file["functions"]}
    assert {number: n for number, n in lines.items() if LINES[number - 1] not in "{}"} == {
        line["line_number"]: line["count"] for line in file["lines"]
        if line["line_number"] not in starts}


def test_what_was_missed_is_listed_with_its_source(runs):
    result = perf_sf("coverage", runs[0])
    _, functions, lines, conditions = result.stdout.split("\n\n")
    assert re.search(r"^ +5/6 +83\.3% .* Total$", result.stdout, re.M)
    assert functions.endswith(": rare")
    assert f"conditions.c:{line_of('skipped')}: sum += rare(argc);" in lines
    assert re.search(rf":{line_of('rare')}: condition 1 .* never ran: if \(x > 3\)", conditions)
    assert re.findall(rf":{line_of('either')}: condition (\d) .* jumped in (\d+) runs: if \(a",
                      conditions) == [("2", "5")]
    assert "a || b" not in perf_sf("coverage", *runs).stdout


def test_genhtml_accepts_the_tracefile(runs):
    perf_sf("coverage", "--lcov", "-o", "trace.info", "-i", runs[0])
    result = run(need_tool("genhtml"), "--branch-coverage", "-o", "html", "trace.info")
    assert "5 of 6 functions" in result.stdout and "WARNING" not in result.stderr


def test_optimised_code_that_is_not_position_independent():
    built = compiled("gcc", "-g", "-O2", "-no-pie", "conditions.c", name="conditions")
    functions, lines, _ = traced(valgrind("out", *COUNT_EVERYTHING, built))
    assert functions["main"] == 1 and functions["rare"] == 0
    assert lines[line_of("skipped")] == 0 and lines[line_of("body")] > 0


def test_a_moved_program_and_chosen_files(runs, program):
    shutil.copy2(program, "conditions")
    assert traced(runs[0], "--object", "conditions", "--include", "*.c") == traced(runs[0])
    assert "no source file" in refusal("coverage", runs[0], "--exclude", "conditions.c")


def test_another_build_is_refused(runs):
    other = compiled("gcc", "-g", "-O1", "conditions.c", name="conditions")
    assert "not the build" in refusal("coverage", runs[0], "--object", other)
    bare = compiled("gcc", "conditions.c", name="conditions")
    assert "-g" in refusal("coverage", runs[0], "--object", bare)


def test_runs_with_too_little_detail(runs, program):
    assert "--dump-instr=yes" in refusal("coverage", valgrind("lines", program))
    result = perf_sf("coverage", runs[0], valgrind("no-jumps", "--dump-instr=yes", program))
    assert "--collect-jumps=yes" in result.stderr and "condition 1" not in result.stdout


def test_code_that_callgrind_cannot_place_is_not_called_missed():
    Path("own.c").write_text('__attribute__((section("own"))) int f(void) { return 0; }\n'
                             "int main(void) { return f(); }\n")
    run(need_tool("gcc"), "-g", "own.c", "-o", "own")
    result = perf_sf("coverage", valgrind("out", *COUNT_EVERYTHING, "./own"))
    assert "outside .text" in result.stderr and "never" not in result.stdout
