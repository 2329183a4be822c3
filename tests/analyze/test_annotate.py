"""perf-sf annotate, against costs that the tests put in themselves and against valgrind's."""
import json
import os
import re
import shutil
import time
from pathlib import Path

import pytest

import perfdata
from harness import WORKLOADS, compiled, need_tool, perf_sf, refusal, run, shared

SOURCE = WORKLOADS / "symbols-spin.c"
BASE = 0x400000


def line_of(marker):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if f"/* {marker} */" in text)


def instructions(program, function):
    text = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", program).stdout
    return [(int(start, 16), code) for start, code in re.findall(r"^ +(\w+):\t(.*)", text, re.M)]


def call(program, caller, callee):
    """The call's address, and the one that it returns to."""
    code = instructions(program, caller)
    index = next(i for i, (_, text) in enumerate(code) if re.match(rf"call .*<{callee}>", text))
    return code[index][0], code[index + 1][0]


def record(program):
    """Samples of cost 1 and 2 in the inlined code, and of 4 in its host."""
    code = instructions(program, "hot")
    inlined = next(address for address, text in code if text.startswith("shl"))
    direct, outer, recursive, deep = (call(program, *pair)[1] for pair in [
        ("main", "hot"), ("main", "descend"), ("descend", "descend"), ("descend", "hot")])
    recording = perfdata.Recording()
    recording.mmap(1, 7, BASE, 0x4000, Path(program).absolute())
    for cost, frames in [(1, [inlined, direct]), (2, [inlined, deep, recursive, recursive, outer]),
                         (4, [code[0][0], deep, outer])]:
        recording.sample(10 + cost, 7, [BASE + frame for frame in frames], period=cost,
                         tid=7 + cost)
    recording.save()
    return inlined


@pytest.fixture
def program():
    return compiled("gcc", "-O2", "-g", "-fno-builtin", "symbols-spin.c", name="spin")


def annotate(*arguments):
    return json.loads(perf_sf("annotate", "--json", *arguments).stdout)["functions"]


def costs(rows, key):
    return {row[key]: (row["self"], row["children"]) for row in rows if row["children"]}


def test_inlined_code_has_its_own_lines(program):
    inlined = record(program)
    hot, = annotate("hot")
    assert (hot["self"], hot["children"]) == (7, 7)
    lines = costs(hot["lines"], "line")
    assert lines.pop(line_of("inlined line")) == (3, 3)
    assert lines.pop(line_of("inlined call")) == (0, 3)
    assert list(lines.values()) == [(4, 4)]
    code = [address for address, _ in instructions(program, "hot")]
    assert [int(row["address"], 16) for row in hot["instructions"]] == code
    assert costs(hot["instructions"], "address") == {hex(inlined): (3, 3), hex(code[0]): (4, 4)}

    stir, = annotate("stir")
    assert stir["inlined"] and costs(stir["lines"], "line") == {line_of("inlined line"): (0, 3)}
    assert {row["line"] for row in stir["instructions"]} == {line_of("inlined line")}
    flat, = annotate("hot", "--no-inline")
    assert costs(flat["lines"], "line")[line_of("inlined line")] == (3, 3)


def test_call_sites_count_recursion_once(program):
    record(program)
    descend, = annotate("descend")
    assert (descend["self"], descend["children"]) == (0, 6)
    assert costs(descend["lines"], "line") == {line_of("recursive call"): (0, 2),
                                               line_of("deep call"): (0, 6)}
    assert {row["address"]: (row["children"], row["callee"])
            for row in descend["instructions"] if row["children"]} == {
        hex(call(program, "descend", "descend")[0]): (2, "descend"),
        hex(call(program, "descend", "hot")[0]): (6, "hot")}


def test_text_and_selection(program):
    record(program)
    text = perf_sf("annotate", "main").stdout
    assert re.search(rf" 85.71% +{line_of('outer call')} \| {{9}}descend\(3\);.*=> descend\n", text)
    assert re.search(r" 14.29% +\w+ +call +0x\w+ <hot>\n", text)
    assert "<clock@plt>" in text
    assert " call  " not in perf_sf("annotate", "main", "--no-asm").stdout
    assert "|" not in perf_sf("annotate", "main", "--no-source").stdout
    assert [function["function"] for function in annotate()] == ["hot"]
    assert annotate("hot", "--tid", "9")[0]["self"] == 2
    assert "no function named 'absent'" in refusal("annotate", "absent")
    assert "OLD=NEW" in refusal("annotate", "--prefix-map", "old")


def test_sources_that_moved_or_changed():
    Path("old").mkdir()
    shutil.copy(SOURCE, "old/spin.c")
    run("gcc", "-O2", "-g", "-fno-builtin", "old/spin.c", "-o", "spin")
    record("spin")

    def shown(*options):
        hot, = annotate("hot", *options)
        return next(row["text"] for row in hot["lines"] if row["self"] == 3), hot["warnings"]

    text, warnings = shown()
    assert text.endswith("/* inlined line */") and not warnings
    os.rename("old", "new")
    for options in ([], ["--prefix-map", f"{Path.cwd()}/ol=new"]):
        missing, (warning,) = shown(*options)
        assert missing == "" and "--prefix-map" in warning
    moved = ("--prefix-map", f"{Path.cwd()}/old=new")
    assert shown(*moved) == (text, [])

    Path("new/spin.c").write_bytes(
        SOURCE.read_bytes().replace(b"\n", b"\r\n").replace(b"inlined line", b"\x1b[2J\xff"))
    os.utime("new/spin.c", (time.time() + 5,) * 2)
    changed, (warning,) = shown(*moved)
    assert changed.endswith("/* \\x1b[2J\\xff */") and "is newer than the build" in warning


def test_without_debug_information_or_the_program(program):
    shutil.copy(program, "spin")
    record("spin")
    run("strip", "spin")
    os.utime("spin", (0, 0))
    stripped, = annotate()
    assert stripped["function"].startswith("spin+0x") and not stripped["lines"]
    assert len(stripped["instructions"]) == len(instructions(program, "hot"))
    os.unlink("spin")
    missing = annotate()[0]
    assert [row["self"] for row in missing["instructions"]] == [4]
    assert any("spin was not found" in warning for warning in missing["warnings"])


@pytest.mark.parametrize("by_instruction", ["yes", "no"])
def test_callgrind_files(program, by_instruction):
    run(need_tool("valgrind"), "--tool=callgrind", f"--dump-instr={by_instruction}",
        "--callgrind-out-file=out", program)
    text = run("callgrind_annotate", "--auto=yes", "--show-percs=no", "out").stdout

    def theirs(pattern):
        return int(re.search(rf"^ *([\d,]+) +{pattern}", text, re.M).group(1).replace(",", ""))

    hot, = annotate("-i", "out", "hot")
    own, _ = costs(hot["lines"], "line")[line_of("inlined line")]
    assert own == theirs(r"\s+sink = sink \* 31")
    main = annotate("-i", "out", "spin:main")[0]
    own, inclusive = costs(main["lines"], "line")[line_of("outer call")]
    assert inclusive - own == theirs(r"=> \S+:descend \(1x\)")
    if by_instruction == "yes":
        assert [int(row["address"], 16) for row in hot["instructions"]] == \
            [address for address, _ in instructions(program, "hot")]
        assert sum(row["self"] for row in hot["instructions"]) == hot["self"]
    else:
        assert not hot["instructions"]


def test_a_callgrind_file_of_another_build(program):
    address, _ = call(program, "main", "hot")
    for offset, warns in ((0, False), (1, True)):
        Path("out").write_text(f"# callgrind format\npositions: instr\nevents: Ir\nob={program}\n"
                               f"fn=main\n{address + offset:#x} 5\n")
        assert ("may not be the build that ran" in perf_sf("annotate", "-i", "out").stdout) == warns


def test_lua_allocations():
    profile = shared("data/memprof/leak-s3m3.bin")
    function = annotate("-i", profile)[0]
    assert sum(row["self"] for row in function["lines"]) == function["self"] > 0
    assert function["lines"][0]["file"].endswith("leak.lua")


@pytest.mark.parametrize("inputs", [["-"], ["perf.data", "-"], ["spin.tar", "perf.data"]])
def test_code_comes_from_an_archive_that_was_piped_or_merged(program, inputs):
    shutil.copy(program, "spin")
    record("spin")
    expected = [row["text"] for row in annotate("hot")[0]["instructions"]]
    perf_sf("archive", "-o", "spin.tar")
    os.remove("spin")
    assert len(expected) > 5
    result = perf_sf("annotate", "--json", "hot", *(f"--input={path}" for path in inputs),
                     input=Path("spin.tar").read_bytes(), text=False)
    hot, = json.loads(result.stdout)["functions"]
    assert [row["text"] for row in hot["instructions"]] == expected


def test_hot_lines_are_ranked_and_x86_has_either_syntax(program):
    record(program)
    text = perf_sf("annotate", "--stdio2", "-l", "hot").stdout
    ranked = re.findall(r"^ +([\d.]+)%  (\S+:\d+)$", text, re.M)
    assert [share for share, _ in ranked] == ["57.14", "42.86"]
    assert re.search(rf"shl +\$0x\w+, %\w+  // {ranked[1][1]}\n", text)
    assert re.search(r"shl +\w+, 0x\w+\n", perf_sf("annotate", "-M", "intel", "hot").stdout)


def test_samples_can_be_counted(program):
    record(program)
    hot, = annotate("-n", "hot")
    assert sorted(row["self"] for row in hot["instructions"] if row["self"]) == [1, 2]
