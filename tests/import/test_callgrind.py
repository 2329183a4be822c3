"""Reading callgrind files, asking about them, and writing them again."""
import csv
import gzip
import io
import random
import re
import zlib
from collections import Counter
from pathlib import Path

import pytest

from callgrind import COUNT_EVERYTHING, annotated, exported, parse, query, valgrind
from harness import compiled, perf_sf, refusal, shared

# From the files' own README.
SELF_SUMS = {
    "valgrind-instr-jumps": 192717159265, "valgrind-cachesim-rust": 325259, "pprof-cpu": 1120,
    "cachegrind-go": 37543175, "xdebug-2.5": 39865, "pyprof2calltree": 6440400600,
    "ruby-prof": 7775,
}
EXAMPLE = """\
# callgrind format
event: Both = 2 * Twice + Ir : Defined before its terms
event: Twice = Dr + Dr
events: Ir Dr
ob=/bin/app
fl=(1) src/één.c
fn=(1) main
16 20 1
cfn=(2) λ(int, "x")
calls=1 50
16 400
cfi=(2) lib/two.c
cfn=(3) leaf
calls=3 20
+1 400 7

fn=(2)
51 100
cfi=(2)
cfn=(3)
calls=2 20
* 300

fl=(2)
fn=(3)
20 700 7
"""


def saved(content, name="input"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def costs(path, *options):
    return {row["function"]: (row["self"], row["inclusive"], row["calls"])
            for row in query(path, "list", "functions", *options)}


@pytest.fixture(scope="module")
def program():
    return compiled("gcc", "-g", "conditions.c", name="conditions")


@pytest.fixture(scope="module")
def fresh(program, tmp_path_factory):
    return valgrind(tmp_path_factory.mktemp("fresh") / "out", *COUNT_EVERYTHING, program)


def test_the_cost_of_a_call_is_not_multiplied():
    assert costs(saved(EXAMPLE)) == {
        "main": (20, 820, 0), 'λ(int, "x")': (100, 400, 1), "leaf": (700, 700, 5)}


def test_derived_events():
    rows = query(saved(EXAMPLE), "cost", "main")
    assert {row["event"]: (row["self"], row["inclusive"]) for row in rows} == {
        "Ir": (20, 820), "Dr": (1, 8), "Twice": (2, 16), "Both": (24, 852)}
    assert query(saved(exported("input"), "again"), "cost", "main") == rows


@pytest.mark.parametrize("change", [
    lambda data: data.replace(b"\n", b"\r\n"),
    lambda data: b"\xef\xbb\xbf" + data,
    lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
    lambda data: data.replace(b"# callgrind format", b"# a note"),
    lambda data: data.rstrip(),
    gzip.compress,
    lambda data: gzip.compress(data[:101]) + gzip.compress(data[101:]),
])
def test_the_way_a_file_is_saved_changes_nothing(change):
    expected = parse(EXAMPLE)
    assert parse(exported(saved(change(EXAMPLE.encode())))) == expected
    piped = perf_sf("export", "--to", "callgrind", "-i", "-", "-o", "-",
                    input=change(EXAMPLE.encode()), text=False)
    assert parse(piped.stdout.decode()) == expected


@pytest.mark.parametrize("line, cause", [
    ("12 3x", "not a whole number"), ("12 1 2 3", "more costs"), ("what", "not a callgrind"),
    ("calls=x 1", "count"), ("+ 1", "position"), ("1 2\0", "NUL"),
    (f"1 {2**64}", "64 bits"), (f"1 {2**64 - 1}", "total cost"), ("version: 2", "version 1"),
    ("positions: line instr", "positions"), ("events: A A", "twice"),
])
def test_a_malformed_line_is_reported_with_its_number(line, cause):
    lines = EXAMPLE.split("\n")
    lines.insert(15, line)
    message = refusal("query", "-i", saved("\n".join(lines)), "list", "files")
    assert "input: line 16" in message and cause in message


@pytest.mark.parametrize("content, cause", [
    (gzip.compress(b"PERFILE2"), "no callgrind data"), (b"version: 1\n", "events:"),
    (b"events: A\rfn=f\r1 1\r", "CR"),
    (b"\x1f\x8bnonsense here", "damaged"), (b"events: A\nfn=" + b"x" * 2**21, "longer"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_unusable_files(content, cause):
    assert cause in refusal("query", "-i", saved(content), "list", "files")


def test_a_cut_file_gives_its_complete_lines(fresh):
    whole = fresh.read_bytes()
    for size in random.Random(1).sample(range(2000, 30000), 6):
        result = perf_sf("export", "--to", "callgrind", "-o", "-", "-i", saved(whole[:size]))
        assert "cut short" in result.stderr
        expected = parse(whole[:size].rpartition(b"\n")[0].decode())
        assert {key: n for key, n in parse(result.stdout).items() if key[0][0] != "j"} == {
            key: n for key, n in expected.items() if key[0][0] != "j"}
    packed = gzip.compress(whole)[:9000]
    result = perf_sf("query", "list", "objects", "-i", saved(packed))
    assert "cut short" in result.stderr and ".so" in result.stdout
    unpacked = zlib.decompressobj(wbits=31).decompress(packed)
    assert result.stdout == perf_sf("query", "list", "objects", "-i", saved(unpacked)).stdout


def test_what_producers_get_wrong_is_read_with_a_warning():
    text = "events: Time Memory\nfl=a\nfn=f\n1 5 -32\n2 . 8\ntotals: 6 8\n"
    result = perf_sf("query", "-i", saved(text), "cost", "f")
    assert result.stdout == "Time\t5\t5\t5\nMemory\t8\t8\t8\n"
    assert "negative" in result.stderr and "total of 6" in result.stderr


def test_pprof_names_no_object_for_a_callee():
    text = "events: ms\nob=app\nfl=\nfn=f\n0 1\ncfl=\ncfn=g\ncalls=0 0\n0 5\nob=libc\nfn=g\n0 5\n"
    rows = query(saved(text), "list", "functions")
    assert [(row["object"], row["inclusive"]) for row in rows] == [("app", 6), ("libc", 5)]


@pytest.mark.parametrize("name", SELF_SUMS)
def test_public_files(name):
    path = shared(f"data/callgrind/{name}.callgrind")
    rows = query(path, "list", "functions")
    assert sum(row["self"] for row in rows) == SELF_SUMS[name]
    assert all(row["self"] <= row["inclusive"] <= SELF_SUMS[name] for row in rows)
    written = perf_sf("export", "--to", "callgrind", "-i", path, "-o", "-")
    assert not written.stderr
    assert parse(written.stdout) == parse(path.read_text())


def by_function(table):
    sums = Counter()
    for (_, name), cost in table.items():
        sums[name] += cost
    return +sums


def self_costs(path):
    rows = query(path, "list", "functions")
    return by_function({(index, row["function"]): row["self"] for index, row in enumerate(rows)})


def test_fresh_callgrind_output(fresh):
    assert self_costs(fresh) == by_function(annotated(fresh))
    inclusive = by_function(annotated(fresh, "--inclusive=yes"))
    ours = costs(fresh)
    for name in ("main", "either", "fibonacci", "is_even"):
        assert ours[name][1] == inclusive[name]
    # callgrind_annotate gives these many times the total.
    assert ours["is_odd'2"][1] <= ours["is_even"][1] < inclusive["is_odd'2"]


def test_fresh_cachegrind_output(program):
    path = valgrind("out", program, tool="cachegrind")
    assert self_costs(path) == by_function(annotated(path))


@pytest.mark.parametrize("options", [
    ["--combine-dumps=yes", "--dump-before=fibonacci", "--separate-threads=no", "--cache-sim=yes"],
    ["--dump-line=no", "--dump-instr=yes", "--separate-callers=2", "--compress-strings=no"],
    ["--dump-bb=yes", "--mangle-names=no", "--separate-callers=1", "--compress-strings=no"],
])
def test_other_forms_that_valgrind_writes(program, options):
    text = Path(valgrind("out", *options, program)).read_text()
    totals = sum(map(int, re.findall(r"^totals: (\d+)", text, re.M)))
    assert not perf_sf("query", "-i", "out", "list", "objects").stderr
    assert sum(row["self"] for row in query("out", "list", "objects")) == totals
    assert sum(calls for name, (_, _, calls) in costs("out").items() if "either" in name) == 10


def test_report_shows_the_figures(fresh):
    text = perf_sf("report", "--stdio", "-i", saved(EXAMPLE), "--sort", "sym").stdout
    assert {" ".join(line.split()) for line in text.split("\n")} >= {
        "100.00% 2.44% 820 20 0 [.] main", "85.37% 85.37% 700 700 5 [.] leaf",
        "callee 48.78% 3x leaf", 'caller 36.59% 2x λ(int, "x")'}
    text = perf_sf("report", "--stdio", "-i", fresh).stdout
    assert max(map(float, re.findall(r"([\d.]+)%", text))) == 100


def random_file(chance):
    """Absolute positions and full names, but for a name that would pass for an id."""
    def name(*choices):
        return chance.choice([*choices, "(7) (1) like an id", "é = #", "???"])

    def place():
        address = chance.choice([0x1000, 2**40, 2**64 - 300]) + chance.randrange(200)
        return f"{address:#x} {chance.choice([0, 84, 85, 1000, 2**32 - 1])}"

    def cost():
        return " ".join(str(chance.choice([0, 1, 10**15])) for _ in range(chance.randrange(4)))

    lines = []
    for part in range(chance.randint(1, 3)):
        lines += [f"part: {part + 1}", f"thread: {part % 2}", "positions: instr line",
                  "events: " + " ".join(chance.sample("ABC", 3))]
        for _ in range(12):
            lines += [f"ob={name('/a', '/b')}", f"fl={name('a.c')}", f"fn={name('f', 'g')}"]
            for _ in range(6):
                lines += chance.choice([
                    [f"{place()} {cost()}"], [f"fi={name('a.c', 'b.h')}"],
                    [f"cob={name('/a')}", f"cfi={name('a.c')}", f"cfn={name('f')}",
                     f"calls={chance.randrange(3)} {place()}", f"{place()} {cost()}"],
                    [f"jfi={name('b.h')}", f"jump=4 {place()}", place()],
                    [f"jfn={name('g')}", f"jcnd=9 2 {place()}", place()],
                    [f"jcnd=2/9 {place()}", place()]])
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(12))
def test_reading_and_writing_loses_nothing(seed):
    text = random_file(random.Random(seed))
    short = exported(saved(text))
    plain = exported(saved(short, "short"), "--no-compress")
    assert parse(short) == parse(plain) == parse(text)
    assert exported(saved(plain, "plain")) == short


def test_compression_and_headers(fresh):
    plain, short, original = exported(fresh, "--no-compress"), exported(fresh), fresh.read_text()
    assert parse(plain) == parse(short) == parse(original)
    assert not re.search(r"=\(\d|(^| )[-+*]\d*( |$)", plain.split("events:")[1], re.M)
    assert len(short) < len(original)
    header = r"^(?:pid|cmd|part|desc|summary|totals): *(.*?) *$"
    assert re.findall(header, short, re.M) == re.findall(header, original, re.M)
    assert annotated(saved(short)) == annotated(fresh)


def test_each_position_takes_its_shorter_form():
    text = "positions: instr line\nevents: A\nfl=a\nfn=f\n0x1000 84 1\n0x1002 0 1\n0x1003 1000 1\n"
    body = exported(saved(text + "0x1004 1000 1\n0x100000 1001 1\n")).split("fn=(1) f\n")[1]
    assert body.startswith("+4096 84 1\n+2 0 1\n+1 1000 1\n+1 * 1\n0x100000 +1 1\n")


def test_inputs_are_merged_by_event():
    other = "summary: 50\nevents: New Ir\nob=/bin/app\nfl=src/één.c\nfn=main\n16 5 1\n"
    merged = exported(saved(EXAMPLE), "-i", saved(other, "other"))
    assert parse(merged) == parse(EXAMPLE) + parse(other)
    assert "summary: 821 8 5\n" in merged


def test_queries_of_objects_files_and_calls():
    path = saved(EXAMPLE)
    assert query(path, "list", "objects") == [{"object": "/bin/app", "self": 820}]
    assert perf_sf("query", "-i", path, "list", "files").stdout == (
        "lib/two.c\t700\nsrc/één.c\t120\n")
    assert query(path, "cost", "two.c", "-e", "Dr") == [
        {"event": "Dr", "self": 7, "inclusive": None, "total": 8}]
    assert query(path, "cost", "object", "app")[0]["self"] == 820
    assert [(row["caller"], row["line"], row["calls"], row["cost"])
            for row in query(path, "calls", "leaf")] == [
        ("main", 17, 3, 400), ('λ(int, "x")', 51, 2, 300)]
    assert [list(row.values()) for row in query(path, "lines", "één.c")] == [
        [16, 20, 420], [17, 0, 400], [51, 100, 400]]


def test_queries_of_recursion_and_jumps(fresh):
    assert sum(row["calls"] for row in query(fresh, "calls", "fibonacci")) == 177
    jumps = [(row["executed"], row["taken"]) for row in query(fresh, "jumps", "conditions.c")
             if row["kind"] == "conditional"]
    assert {(10, 5), (5, 5), (11, 10), (177, 88)} <= set(jumps)
    main = query(fresh, "cost", "main")[0]["inclusive"]
    assert all(row["inclusive"] <= main for row in query(fresh, "lines", "conditions.c"))


def test_names_stay_text_in_csv():
    path = saved('events: A\nfl=a,b\nfn==cmd("x")\x1b\n1 2\n')
    text = perf_sf("query", "-i", path, "--csv", "list", "functions").stdout
    assert list(csv.DictReader(io.StringIO(text))) == [{
        "function": "'=cmd(\"x\")\\x1b", "self": "2", "inclusive": "2", "calls": "",
        "file": "a,b", "object": ""}]


def test_an_ambiguous_or_unknown_name_is_refused():
    path = saved("events: A\nob=/f\nfl=x/u.c\nfn=init\n1 2\nfn=f\n1 1\nfl=y/u.c\nfn=init\n1 3\n")
    assert "'x/u.c:init', 'y/u.c:init'" in refusal("query", "-i", path, "calls", "init")
    assert "'x/u.c', 'y/u.c'" in refusal("query", "-i", path, "lines", "u.c")
    assert "'object f', 'function f'" in refusal("query", "-i", path, "cost", "f")
    assert query(path, "cost", "y/u.c:init")[0]["self"] == 3
    assert "no file matches" in refusal("query", "-i", path, "lines", ".c")
    assert "--collect-jumps" in refusal("query", "-i", path, "jumps", "x/u.c")
    assert "ask one of" in refusal("query", "-i", path, "list")


def test_an_id_may_be_used_before_it_is_defined():
    early = "ob=(2) lib.so\nfl=(7) codec.py\nfn=(7) decode\n"
    calls = ("ob=(1) app\nfl=(1) app.py\nfn=(1) main\n20 100\n"
             "cob=(2)\ncfl=(7)\ncfn=(7)\ncalls=8 5\n21 300\n")
    for name, body in (("early", early + calls + "ob=(2)\nfl=(7)\nfn=(7)\n5 300\n"),
                       ("late", calls + early + "5 300\n"), ("never", calls)):
        Path(name).write_text("events: Ticks\n" + body)
    assert exported("late").replace("late", "early") == exported("early")
    result = perf_sf("query", "-i", "never", "list", "functions")
    assert [line.split("\t")[:3] for line in result.stdout.splitlines()] == [
        ["main", "100", "400"], ["[function 7]", "300", "300"]]
    assert "never defines 3 of its names" in result.stderr
