"""perf-sf sframe, against the output of readelf and the known defects of toolchains."""
import json
import math
import re
import shutil
import statistics
import struct
import sys
from pathlib import Path

import pytest

from harness import BUILD, DATA, compiled, need_tool, perf_sf, refusal, run

FIXTURES = DATA / "sframe"
NAMES = sorted(path.stem for path in FIXTURES.glob("*.elf"))
MERGED = [name for name in NAMES if "concat" not in name]
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"

WRONG = {
    "amd64-v1": {"outermost", "cfa_in_rbx"},
    "amd64-v1-ibt": {".plt", ".plt.sec", "outermost", "cfa_in_rbx"},
    "amd64-v2": {".plt.got", "outermost", "ra_in_reg"},
    "amd64-v2-ibt": {".plt", ".plt.sec", "outermost", "ra_in_reg"},
    "amd64-v2-pcrel": {".plt.got", "ra_in_reg"},
    "amd64-v2-concat-gold": {"outermost", "ra_in_reg"},
    "amd64-v3": {".plt.got"},
    "amd64-v3-ibt": {".plt.got"},
    "aarch64-v1": {"outermost", "fp_only"},
    "aarch64be-v1": {"outermost", "fp_only"},
}


def fixture(name):
    return FIXTURES / f"{name}.elf"


def sframe(*arguments, **options):
    return perf_sf("sframe", *arguments, **options)


def functions(dump):
    """Each function's address, size and rows."""
    found = re.findall(r"pc = (\w+), size = (\d+) bytes.*\n.*\n((?: +\w{16} .*\n)*)", dump)
    return [(int(start, 16), int(size), rows.splitlines()) for start, size, rows in found]


def symbols(path):
    table = run(need_tool("readelf"), "-sW", path).stdout
    return {name: int(value, 16) for value, name in
            re.findall(r": (\w+) +\w+ FUNC +\w+ +\w+ +\d+ (\S+)", table)}


def section(path, name):
    """Its address, file offset and size."""
    table = run(need_tool("readelf"), "-SW", path).stdout
    match = re.search(rf"\] {re.escape(name)} .*? (\w{{16}}) (\w+) (\w+)", table)
    return [int(number, 16) for number in match.groups()]


def findings(text, kind):
    return {line.split()[2].rstrip(":") for line in text.splitlines() if line.startswith(kind)}


def patched(name, offset, replacement):
    """A copy of a fixture, with bytes replaced at an offset in its .sframe section."""
    data = bytearray(fixture(name).read_bytes())
    offset += section(fixture(name), ".sframe")[1]
    data[offset:offset + len(replacement)] = replacement
    Path("patched").write_bytes(data)
    return "patched"


def without_section_headers(path):
    data = bytearray(Path(path).read_bytes())
    struct.pack_into("<Q", data, 40, 0)
    struct.pack_into("<HH", data, 60, 0, 0)
    Path("bare").write_bytes(data)
    return "bare"


def new_readelf(*arguments):
    result = run(need_tool("x86_64-conda-linux-gnu-readelf"), *arguments)
    assert result.stderr == ""
    return result.stdout


@pytest.mark.parametrize("name", MERGED)
def test_dump_is_that_of_readelf(name):
    assert sframe("dump", fixture(name)).stdout == (FIXTURES / f"{name}.txt").read_text()


@pytest.mark.parametrize("name", sorted(set(NAMES) - set(MERGED)))
def test_every_concatenated_table_is_read(name):
    dump, named = sframe("dump", fixture(name)).stdout, symbols(fixture(name))
    starts = {start for start, _, _ in functions(dump)}
    assert dump.count("Header :") == 2
    assert {named["main"], named["signal_plain"]} <= starts <= set(named.values())


def test_dump_relocates_an_object_file():
    unlinked = compiled("gcc", "-O2", "-c", "-Wa,--gsframe", FIXTURES / "frames.c", name="frames.o")
    ours = [(start, size) for start, size, _ in functions(sframe("dump", unlinked).stdout)]
    table = re.findall(r": (\w+) +(\d+) FUNC ", run("readelf", "-sW", unlinked).stdout)
    assert len(ours) > 10 and set(ours) <= {(int(value, 16), int(size)) for value, size in table}


def test_the_segment_serves_where_sections_are_gone():
    assert (sframe("dump", without_section_headers(fixture("amd64-v3"))).stdout ==
            (FIXTURES / "amd64-v3.txt").read_text())


@pytest.mark.parametrize("name", NAMES)
def test_verify_finds_the_defects_of_each_toolchain(name):
    result = sframe("verify", fixture(name), check=False)
    assert findings(result.stdout, "wrong") == WRONG.get(name, set())
    assert result.returncode == (name in WRONG)
    assert ("signal_plain" in findings(result.stdout, "unmarked")) == ("v3" not in name)
    if name.startswith("amd64"):
        assert {"_start", "args_size", "signal_expr"} <= findings(result.stdout, "missing")
        assert ("drap" in findings(result.stdout, "missing")) == ("v3" not in name)


def test_verify_gives_the_range_and_both_rules_and_goes_on_to_the_next_file():
    result = sframe("verify", fixture("amd64-v1"), "absent", fixture("s390x-v3"), check=False)
    assert ("wrong     0x1178d-0x11794 cfa_in_rbx: cfa=sp+16 fp=u ra=(c-8), "
            "should be cfa=r3+16 fp=u ra=(c-8)\n") in result.stdout
    assert "s390x-v3.elf: 68704 bytes right, 0 wrong, 0 missing" in result.stdout
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 2


@pytest.mark.parametrize("name, address, table, rule", [
    ("amd64-v3", "0x1078", "sframe", "cfa=sp+24 fp=(c-16) ra=(c-8)"),
    ("amd64-v3", "1353", "sframe", "cfa=(fp-8) fp=(fp+0) ra=(c-8)"),
    ("amd64-v1", "0x1353", "eh_frame", "cfa=(fp-8) fp=(fp+0) ra=(c-8)"),
    ("amd64-v3", "0x11786", "sframe", "cfa=sp+0 fp=u ra=r5+0"),
    ("amd64-v3", "0x11779", "sframe", "outermost"),
    ("amd64-v3", "0x1177f", "signal-trampoline", "cfa=(sp+160) fp=(sp+120) ra=(sp+168) signal"),
    ("amd64-v3", "0x1060", "plt", "cfa=sp+8 fp=u ra=(c-8)"),
    ("amd64-v1-ibt", "0x1039", "plt", "cfa=sp+16 fp=u ra=(c-8)"),
    ("amd64-v1-ibt", "0x1080", "plt", "cfa=sp+8 fp=u ra=(c-8)"),
    ("amd64-v2-concat-gold", "0x840", "sframe", "cfa=sp+8 fp=u ra=(c-8)"),
    ("aarch64-v3", "0x788", "sframe", "cfa=sp+48 fp=(c-48) ra=(c-40)[s]"),
    ("s390x-v2-synthetic", "0x11422", "sframe", "cfa=sp+160 fp=r17+0 ra=r16+0"),
])
def test_lookup_gives_the_rule_and_its_table(name, address, table, rule):
    assert sframe("lookup", fixture(name), address).stdout.splitlines()[1:] == [
        f"table    {table}", f"rule     {rule}"]


@pytest.mark.parametrize("name", ["amd64-v1", "amd64-v3", "aarch64be-v2-pcrel", "s390x-v3"])
def test_stats_are_those_of_the_rows_that_readelf_lists(name):
    listed = functions((FIXTURES / f"{name}.txt").read_text())
    counts = sorted(len(rows) for _, _, rows in listed)
    [stats] = json.loads(sframe("stats", "--json", fixture(name)).stdout)
    spread = stats["rows_per_function"]
    assert (stats["functions"], stats["rows"]) == (len(counts), sum(counts))
    assert spread["mean"] == pytest.approx(statistics.mean(counts), rel=1e-5)
    assert (spread["median"], spread["p99"], spread["max"]) == (
        statistics.median_low(counts), counts[math.ceil(0.99 * len(counts)) - 1], counts[-1])
    assert [bucket["functions"] for bucket in spread["histogram"]] == [
        sum(bucket["min"] <= count <= bucket["max"] for count in counts)
        for bucket in spread["histogram"]]
    assert sum(bucket["functions"] for bucket in spread["histogram"]) == len(counts)
    assert stats["covered_bytes"] == sum(size for _, size, _ in listed) <= stats["code_bytes"]
    assert stats["sframe_bytes"] == section(fixture(name), ".sframe")[2]
    assert stats["eh_frame_bytes"] == section(fixture(name), ".eh_frame")[2]
    assert sum(stats["offset_widths"].values()) == stats["rows"]


def test_stats_as_text():
    text = sframe("stats", fixture("amd64-v3"), LIBC).stdout
    assert "functions        21 (3 flexible)" in text
    assert "stack offsets    1 byte: 60, 2 bytes: 1, 4 bytes: 1" in text
    assert f"{LIBC}: no SFrame data" in text


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", ["amd64-v1-ibt", "amd64-v2-concat-gold", "amd64-v3", "aarch64-v1",
                                  "aarch64be-v3", "s390x-v3"])
def test_generate_mends_a_table(name, version):
    omitted = sframe("generate", fixture(name), "-o", "copy", "--version", version).stdout
    verified = sframe("verify", "copy").stdout
    assert findings(verified, "missing") == findings(omitted, "omitted")
    assert bool(findings(omitted, "omitted")) == (version == 2)
    assert not findings(verified, "unmarked") | findings(verified, "unchecked")
    assert new_readelf("--sframe", "copy").strip() == sframe("dump", "copy").stdout.strip()
    assert new_readelf("-lSW", "copy").count("GNU_SFRAME") == 2


@pytest.mark.parametrize("name", ["amd64-v3", "aarch64-v3", "s390x-v3"])
def test_generate_writes_the_rows_that_the_assembler_does(name):
    sframe("generate", fixture(name), "-o", "copy")
    ours = functions(sframe("dump", "copy").stdout)
    theirs = [function for function in functions((FIXTURES / f"{name}.txt").read_text())
              if function[0] >= symbols(fixture(name))["touch"] and function[2]]
    assert len(theirs) > 12 and [function for function in theirs if function not in ours] == []


@pytest.mark.parametrize("version", [2, 3])
def test_copies_of_python_and_libc_still_run(version):
    for source, copy in ((sys.executable, "python3"), (LIBC, "libc.so.6")):
        sframe("generate", source, "-o", copy, "--version", version)
        sframe("verify", copy)
        assert new_readelf("--sframe", copy).strip() == sframe("dump", copy).stdout.strip()
    maps = run("./python3", "-c", "print(open('/proc/self/maps').read())",
               env={"LD_LIBRARY_PATH": ".", "PYTHONHOME": sys.base_prefix}).stdout
    assert f"{Path.cwd()}/libc.so.6" in maps
    assert run(BUILD / "tools/unwind-rules", "libc.so.6").stdout.endswith(" 0 differences\n")


@pytest.mark.parametrize("flag", ["-static", "-static-pie", "-no-pie", "-fuse-ld=lld"])
def test_a_copy_runs_however_it_was_linked(flag):
    program = compiled("gcc", "-O2", flag, FIXTURES / "frames.c", name="frames")
    sframe("generate", program, "-o", "copy")
    sframe("generate", "copy", "-o", "again")
    assert run("./copy").stdout == run("./again").stdout == "frames\n"
    assert sframe("dump", "again").stdout == sframe("dump", "copy").stdout


def test_a_file_without_section_headers_gets_a_table():
    program = compiled("gcc", "-O2", FIXTURES / "frames.c", name="frames")
    sframe("generate", without_section_headers(program), "-o", "copy")
    assert run("./copy").stdout == "frames\n"
    assert " 0 wrong" in sframe("verify", "copy").stdout
    assert len(functions(sframe("dump", "copy").stdout)) > 10


def test_generate_never_overwrites_its_input_and_leaves_nothing_on_failure():
    shutil.copy(fixture("amd64-v3"), "input")
    refusal("sframe", "generate", "input", "-o", "./input")
    run("objcopy", "-R", ".eh_frame", fixture("amd64-v1"), "stripped")
    assert "no .eh_frame" in refusal("sframe", "generate", "stripped", "-o", "input")
    assert Path("input").read_bytes() == fixture("amd64-v3").read_bytes()
    assert sorted(path.name for path in Path().iterdir()) == ["input", "stripped"]


@pytest.mark.parametrize("offset, replacement, complaint", [
    (0, b"\0", "magic"), (2, b"\4", "version 4"), (3, b"\x0d", "flags"), (4, b"\x09", "ABI 9"),
    (4, b"\4", "byte order"), (4, b"\2", "another CPU"), (8, b"\xff", "run into"),
    (12, b"\1", "more rows"), (19, b"\x7f", "cut short"), (43, b"\x7f", "function 0 is damaged"),
    (29, b"\xff", "function 1 is out of order"),
])
def test_damage_is_named(offset, replacement, complaint):
    assert complaint in refusal("sframe", "verify", patched("amd64-v3", offset, replacement))


@pytest.mark.parametrize("arguments, complaint", [
    ([], "one of dump"), (["list", LIBC], "one of dump"), (["dump"], "takes FILE"),
    (["dump", LIBC], "no SFrame data"), (["dump", "absent"], "No such file"),
    (["dump", FIXTURES / "frames.c"], "ELF"), (["dump", "--json", LIBC], "--json"),
    (["lookup", LIBC], "FILE ADDRESS"), (["lookup", LIBC, "main"], "hexadecimal"),
    (["lookup", LIBC, "0"], "not in an executable segment"),
    (["lookup", fixture("amd64-v3"), "1000"], "no table covers 0x1000"),
    (["generate", LIBC], "-o OUTPUT"), (["generate", LIBC, "-o", "x", "--version", 1], "2 to 3"),
])
def test_bad_requests_get_one_line(arguments, complaint):
    assert complaint in refusal("sframe", *arguments)
