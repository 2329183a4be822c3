"""Recordings as callgrind files: readers must find report's figures in them."""
import random
import re
from collections import Counter
from pathlib import Path

import pytest

import perfdata
from callgrind import annotated, exported, parse, query
from harness import compiled, need_tool, perf_sf, refusal, run, shared

BASE = 0x10000
NAMES = ["a", "b", "c", "d"]
OWN_FUNCTIONS = {"main", "ping", "pong", "direct"}


@pytest.fixture(scope="module")
def program():
    return compiled("gcc", "-O2", "-g", "recursion.c", name="recursion")


@pytest.fixture(scope="module")
def recording(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("recursion") / "perf.data"
    perf_sf("record", "-e", "cpu-clock:u", "-F", 5000, "-o", path, "--", program)
    return path


def inclusive_costs(text):
    Path("out").write_text(text)
    return {name: cost for (_, name), cost in annotated("out", "--inclusive=yes").items()}


@pytest.mark.parametrize("inline", ["--inline", "--no-inline"])
def test_inclusive_cost_is_reports_children(recording, inline):
    report = perf_sf("report", "-i", recording, "--stdio", "-g", "none", "--sort", "sym", inline)
    children = {name: share for share, name in
                re.findall(r"^ +([\d.]+)% +[\d.]+% +\[\.\] (.*?) *$", report.stdout, re.M)}
    costs = inclusive_costs(exported(recording, inline))
    wanted = ["main", "ping", "pong", "direct"] + ["work (inlined)"] * (inline == "--inline")
    assert {name: f"{100 * costs[name] / costs['[all]']:.2f}" for name in wanted} == {
        name: children[name] for name in wanted}
    assert max(costs.values()) == costs["[all]"]
    read_again = {row["function"]: row["inclusive"] for row in query("out", "list", "functions")}
    assert all(read_again[name] == costs[name] for name in wanted)


def test_positions_fit_the_source_and_the_machine_code(recording, program):
    listing = run(need_tool("objdump"), "-d", "--no-show-raw-insn", program).stdout
    mnemonics = {int(address, 16): word
                 for address, word in re.findall(r"^ +(\w+):\t(\w+)", listing, re.M)}
    text = exported(recording)
    assert "calls= counts samples" in text
    ours = [key for key in parse(text) if key[2] == str(program) and "_start" not in key[4]]
    assert {key[4] for key in ours} >= OWN_FUNCTIONS
    for kind, _, _, _, function, file, address, line, target, _ in ours:
        assert address in mnemonics
        if kind == "calls" and "(inlined)" not in target[2]:
            assert mnemonics[address] in ("call", "bl")
            # What the compiler adds to run at the start and at the exit has no source.
            if function in OWN_FUNCTIONS:
                assert target[2] in Path(file).read_text().split("\n")[line - 1]


def test_queries_of_a_recording(recording):
    callers = query(recording, "calls", "direct")
    assert {row["caller"] for row in callers} == {"main", "ping", "direct"}
    assert all(row["calls"] is None and row["line"] for row in callers)
    (cost,) = query(recording, "cost", "recursion.c")
    assert cost["total"] / 2 < cost["self"] <= cost["inclusive"] <= cost["total"]
    assert sum(row["self"] for row in query(recording, "lines", "recursion.c")) == cost["self"]


def library(name, functions):
    """A shared object of functions with these names, and their addresses."""
    source = Path(f"{name}.s")
    source.write_text("".join(f'.type f{index}, %function\nf{index}: .fill 16\n.size f{index}, 16\n'
                              for index in range(len(functions))))
    run(need_tool("gcc"), "-shared", "-nostdlib", "-Wl,--build-id", source, "-o", name)
    addresses = sorted(int(address, 16) for address in
                       re.findall(r"^(\w+) t f\d", run("nm", name).stdout, re.M))
    renames = [f"--redefine-sym=f{index}={new}" for index, new in enumerate(functions)]
    run(need_tool("objcopy"), *renames, name)
    return Path(name).absolute(), addresses


def synthetic(chance):
    """Random stacks over two objects, threads and events. Returns (thread, event, names, cost)."""
    recording = perfdata.Recording(events=(perfdata.CPU_CLOCK, perfdata.PAGE_FAULTS))
    recording.comm(1, 10, "app")
    recording.fork(2, 10, 10, tid=11)
    code, samples = {}, []
    for base, name, functions in ((BASE, "one.so", NAMES), (2 * BASE, "two.so", NAMES[:1])):
        path, addresses = library(name, functions)
        recording.mmap(3, 10, base, BASE, path)
        for function, address in zip(functions, addresses):
            code[f"a [{name}]" if function == "a" else function] = base + address + 4
    for time in range(100, 300):
        names = chance.choices(list(code), k=chance.randint(1, 9))
        thread, event, period = chance.choice([10, 11]), chance.randint(1, 2), chance.randint(1, 99)
        recording.sample(time, 10, [code[name] for name in names], period, event, tid=thread)
        samples.append((thread, event, names, period))
    recording.save()
    return samples


@pytest.mark.parametrize("seed", range(3))
def test_any_recursion_counts_once(seed):
    samples = synthetic(random.Random(seed))
    for weight in ("period", "samples"):
        expected = Counter()
        for _, event, names, period in samples:
            cost = period if weight == "period" else 1
            expected.update(dict.fromkeys([*names, "[all]"], cost * (event == 1)))
        text = exported("perf.data", "--weight", weight)
        assert re.search(r"^events: cpu-clock\S* page-faults\S*$", text, re.M)
        assert inclusive_costs(text) == expected


def self_costs(text, key):
    sums = Counter()
    for fact, cost in parse(text).items():
        if fact[0] == "self":
            sums[key(fact)] += cost
    return +sums


def test_separate_threads_and_callers():
    samples = synthetic(random.Random(9))
    by_thread, by_callers = Counter(), Counter()
    for thread, event, names, period in samples:
        by_thread[thread - 10, ["cpu-clock", "page-faults"][event - 1], names[0]] += period
        by_callers["'".join(names[:3])] += period
    text = exported("perf.data", "--separate-threads")
    assert re.findall(r"^thread: (\d+)", text, re.M) == ["10", "11"]
    assert self_costs(text, lambda fact: (fact[1], fact[-1].split(":")[0], fact[4])) == by_thread
    text = exported("perf.data", "--separate-callers", 2)
    assert self_costs(text, lambda fact: fact[4]) == by_callers
    Path("edges").write_text(text)
    assert "no call stacks" in refusal("export", "--to", "callgrind", "-i", "edges", "-o", "-",
                                       "--separate-callers", 1)


@pytest.mark.parametrize("options", [[], ["--no-compress"]])
def test_no_name_breaks_a_line(options):
    names = ["x\nfn=y\n1 999", "(1)", " padded\r ", "(2) z"]
    path, addresses = library("odd\nob=x.so", [name.replace("=", "-") for name in names])
    recording = perfdata.Recording()
    recording.comm(1, 10, "a\nevents: x")
    recording.mmap(2, 10, BASE, BASE, path)
    for address in addresses:
        recording.sample(10, 10, [BASE + address], period=1)
    Path("out").write_text(exported(recording.save(), "--separate-threads", *options))
    assert {row["function"]: row["self"] for row in query("out", "list", "functions")} == {
        "x\\x0afn-y\\x0a1 999": 1, "(1)": 1, "\\x20padded\\x0d\\x20": 1, "(2) z": 1, "[all]": 0}
    assert sum(annotated("out").values()) == 4


def test_a_long_command_line_comes_after_the_format_mark(program):
    perf_sf("record", "-e", "cpu-clock:u", "--", "true", "x" * 5000)
    text = exported("perf.data")
    assert text.startswith("# callgrind format\n") and "x" * 5000 in text


def test_branch_stacks_become_jumps():
    path = shared("data/perf-data/lbr-4.14.data")
    jumps = {key: count for key, count in parse(exported(path)).items() if key[0][0] == "j"}
    assert jumps
    for key, count in jumps.items():
        assert key[-1] == 0 or count <= jumps[(*key[:-1], 0)]


def test_callgrind_annotate_shows_calls_far_from_any_sample():
    gap = "\n" * 30
    Path("far.c").write_text(
        "volatile long sink;\n"
        "void leaf(void) { for (long i = 0; i < 30000000; i++) sink += i; }" + gap +
        "void middle(void) {\nleaf();\n}" + gap + "int main(void) {\nmiddle();\n}\n")
    run(need_tool("gcc"), "-O0", "-g", Path("far.c").absolute(), "-o", "far")
    perf_sf("record", "-e", "cpu-clock:u", "-N", "--", "./far")
    perf_sf("export", "-o", "callgrind.out")
    text = run(need_tool("callgrind_annotate"), "--auto=yes", "--threshold=100",
               Path("callgrind.out").absolute(), cwd="/proc").stdout
    for name in "leaf", "middle":
        assert re.search(rf" {name}\(\);\n *[1-9].*=> .*:{name} ", text), name
