"""Every command and the Python module keep the same samples, which are those that a model keeps.

The recordings and selections are drawn at random. The model takes its names from llvm-symbolizer.
"""
import json
import random
import re
import shutil
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from harness import compiled, need_tool, perf_sf, run
from perfdata import Recording
from scripting import write_script

import perfsf

Function = namedtuple("Function", "name object inlined")
Sample = namedtuple("Sample", "time pid tid cpu chain")

BASES = {"one": 0x400000, "two": 0x800000}
UNMAPPED = 0x1234
COMMS = {10: "alpha", 20: "beta"}
# The kernel's own walk stops at this depth, so such a stack counts as cut.
CUT_DEPTH = 127
TRUNCATED = Function("[truncated]", None, False)
SECOND = 10**9
SPELLING = re.compile(r"(?:(one|two|\w+\.cpp):)?(\S+)( \(inlined\))?")

COUNT_SAMPLES = """
    def process_event(event):
        print(event["sample"]["time"], len(event["callchain"]))
"""


def instructions(path):
    """The functions at each instruction of the workload, innermost first."""
    listing = run(need_tool("objdump"), "-d", "-j", ".text", "--no-show-raw-insn", path).stdout
    addresses = [int(address, 16) for address, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)
                 if not re.search("nop|xchg", text)]
    answers = run(need_tool("llvm-symbolizer"), "--output-style=JSON", "--obj", path,
                  *map(hex, addresses)).stdout
    return {int(answer["Address"], 16): [frame["FunctionName"].split("(")[0]
                                         for frame in answer["Symbol"]]
            for answer in json.loads(answers)
            if answer["Symbol"][-1]["FileName"].endswith("namesakes.cpp")}


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    """The paths of two builds, and the functions at each address once those are mapped."""
    paths, functions = {}, {UNMAPPED: [Function(None, None, False)]}
    for name, level in (("one", "-O2"), ("two", "-O1")):
        paths[name] = tmp_path_factory.mktemp("code") / name
        shutil.copy(compiled("g++", level, "-g", "-fPIE", "-pie", "namesakes.cpp", name=name),
                    paths[name])
        found = instructions(paths[name])
        start = min(address for address, names in found.items() if names == ["nameless"])
        run(need_tool("objcopy"), "--strip-symbol=nameless", paths[name])
        for address, names in found.items():
            names = [f"{name}+{start:#x}"] if names == ["nameless"] else names
            functions[BASES[name] + address] = [
                Function(text, name, depth + 1 < len(names)) for depth, text in enumerate(names)]
    return paths, functions


def draw_samples(rng, functions):
    """Some functions are left out, since what a short name means depends on which are present."""
    hosts = sorted({frames[-1].name or "" for frames in functions.values()})
    absent = rng.sample(hosts, rng.randint(0, 3))
    addresses = [address for address, frames in functions.items() if frames[-1].name not in absent]
    for index in range(rng.choice([150, 700])):
        pid = rng.choice(list(COMMS))
        chain = rng.choices(addresses, k=rng.choice([1, 2, 3, 4, 6] * 3 + [CUT_DEPTH]))
        yield Sample((index + 1) * SECOND, pid, pid + rng.randint(0, 1), rng.randint(0, 2), chain)


def record(samples, paths):
    recording = Recording()
    for pid, comm in COMMS.items():
        recording.comm(1, pid, comm)
        for name, path in paths.items():
            recording.mmap(2, pid, BASES[name], 0x10000, path)
        recording.fork(3, pid, pid, tid=pid + 1)
    for time, pid, tid, cpu, chain in samples:
        returns = [address + 1 for address in chain[1:]]
        recording.sample(time, pid, [chain[0], *returns], period=1, cpu=cpu, tid=tid)
    recording.save()
    Path("pipe.data").write_bytes(recording.as_pipe())


def draw_selection(rng, functions, nr_samples):
    nameless = sorted({frames[0].name for frames in functions.values()
                       if "+" in (frames[0].name or "")})
    spellings = ["run", "job::run", "start", "queue::start", "step", "step (inlined)", "prepare",
                 "one:run", "two:start", "namesakes.cpp:main", "[unknown]", *nameless]
    patterns = ["truncated", "^run$", "prepare", "queue|main", r"\+0x"]
    first = rng.randint(0, nr_samples // 2)
    choices = {
        "symbols": rng.sample(spellings, rng.randint(1, 2)),
        "dsos": [rng.choice(list(BASES))],
        "comms": [rng.choice(list(COMMS.values()))],
        "pid": [rng.choice(list(COMMS))],
        "tid": rng.sample([10, 11, 20, 21], 2),
        "cpu": rng.sample(range(3), 2),
        "time": [first, first + rng.randint(3, nr_samples // 2)],
        "focus": [rng.choice(patterns)],
        "ignore": [rng.choice(patterns)],
        "max-stack": [rng.choice([1, 2, 3, CUT_DEPTH])],
        "no-inline": [],
    }
    likelihood = {"symbols": 0.6, "focus": 0.35, "max-stack": 0.35}
    return {option: values for option, values in choices.items()
            if rng.random() < likelihood.get(option, 0.15)}


class Model:
    """What the manual says of selections, written without regard to the code."""

    def __init__(self, samples, functions, selection):
        self.functions, self.selection = functions, selection
        first, last = selection.get("time", [0, len(samples)])
        self.read = [sample for sample in samples if self.allows("cpu", sample.cpu)
                     and first * SECOND <= sample.time <= last * SECOND]
        present = {function for sample in self.read for function in self.stack(sample)}
        self.named = {function for spelling in selection.get("symbols", [])
                      for function in self.meaning(spelling, present)}
        self.kept = [sample for sample in self.read if self.keeps(sample)]

    def allows(self, option, value):
        return value in self.selection.get(option, [value])

    def frames(self, address):
        return self.functions[address][-1 if "no-inline" in self.selection else 0:]

    def stack(self, sample):
        depth = self.selection.get("max-stack", [CUT_DEPTH])[0]
        root = [TRUNCATED] if len(sample.chain) == depth == CUT_DEPTH else []
        return [frame for address in sample.chain[:depth] for frame in self.frames(address)] + root

    @staticmethod
    def meaning(spelling, present):
        if spelling == "[unknown]":
            return [function for function in present if "+" in (function.name or "+")]
        qualifier, name, suffix = SPELLING.fullmatch(spelling).groups()
        fitting = [function for function in present
                   if function.name and (function.inlined or not suffix)
                   and qualifier in (None, function.object, "namesakes.cpp")]
        return ([function for function in fitting if function.name == name]
                or [function for function in fitting if function.name.endswith("::" + name)])

    def has_match(self, option, sample):
        return any(re.search(self.selection[option][0], function.name or "")
                   for function in self.stack(sample))

    def keeps(self, sample):
        leaf, selection = self.frames(sample.chain[0]), self.selection
        return (self.allows("comms", COMMS[sample.pid]) and self.allows("pid", sample.pid)
                and self.allows("tid", sample.tid) and self.allows("dsos", leaf[0].object)
                and ("symbols" not in selection or bool(self.named.intersection(leaf)))
                and ("focus" not in selection or self.has_match("focus", sample))
                and ("ignore" not in selection or not self.has_match("ignore", sample)))

    def depth(self, sample):
        return sum(function != TRUNCATED for function in self.stack(sample))

    def self_costs(self, only_named=False):
        hosts = (self.functions[sample.chain[0]][-1] for sample in self.kept)
        return Counter(host.name or f"0x{UNMAPPED:016x}" for host in hosts
                       if not (only_named and self.named) or host in self.named)


def flags(selection):
    return [f"--{option}" + ("=" + ",".join(map(str, values)) if values else "")
            for option, values in selection.items()]


def check_samples(model, options):
    expected = [(sample.time, model.depth(sample)) for sample in model.kept]
    printed = [block.split("\n") for block in
               perf_sf("script", "-F", "time,ip,sym", *options).stdout.split("\n\n")[:-1]]
    assert [(int(float(block[0].strip(" :"))) * SECOND, len(block) - 1)
            for block in printed] == expected
    handled = perf_sf("script", "-s", write_script(COUNT_SAMPLES), *options).stdout.splitlines()
    assert [tuple(map(int, line.split())) for line in handled] == expected


def by_name(costs):
    totals = Counter()
    for name, cost in costs:
        totals[name] += cost
    return +totals


def check_exports(model, options):
    def exported(name):
        return perf_sf("export", "--to", name, *options).stdout

    total = len(model.kept)
    assert sum(int(line.split()[-1]) for line in exported("folded").splitlines()) == total
    assert int(re.search(r"^totals: (\d+)", exported("callgrind"), re.M)[1]) == total
    threads = json.loads(exported("speedscope"))["profiles"]
    assert sum(sum(thread["weights"]) for thread in threads) == total


def check_self_costs(model, options):
    def document(*command):
        return json.loads(perf_sf(*command, "--json", *options).stdout)

    costs = model.self_costs()
    for table in (["--children"], ["--no-children", "-g", "none"]):
        entries = document("report", "--sort", "sym", *table)["events"][0]["entries"]
        assert by_name((row["keys"]["symbol"], row["self"]["samples"]) for row in entries) == costs
    rows = document("query", "list", "functions")
    assert by_name((row["function"], row["self"]) for row in rows) == costs
    rows = document("diff", "--percent-limit", 0, "perf.data", "perf.data")["functions"]
    assert by_name((row["name"], row["self"]["after"]["samples"]) for row in rows) == costs
    # annotate shows only the functions that are named, and not the ones that they are inlined into.
    rows = document("annotate", "--percent-limit", 0)["functions"]
    assert by_name((row["function"], row["self"]) for row in rows) == model.self_costs(True)


def check_module(model):
    selection = model.selection
    reading = {"inline": "no-inline" not in selection, "cpus": selection.get("cpu"),
               "max_stack": selection.get("max-stack", [0])[0],
               "time": ",".join(map(str, selection.get("time", []))) or None}
    assert ([(sample.time, len(sample.stack)) for sample in perfsf.samples("perf.data", **reading)]
            == [(sample.time, model.depth(sample)) for sample in model.read])
    keywords = {"comms": "comms", "objects": "dsos", "functions": "symbols", "pids": "pid",
                "tids": "tid", "focus": "focus", "ignore": "ignore"}
    profile = perfsf.load("perf.data", **reading).filter(
        **{keyword: selection.get(option) for keyword, option in keywords.items()})
    assert list(profile.columns()["time"]) == [sample.time for sample in model.kept]
    assert profile.event().total == len(model.kept)


@pytest.mark.parametrize("seed", range(40))
def test_every_command_keeps_the_same_samples(code, seed):
    paths, functions = code
    rng = random.Random(seed)
    samples = list(draw_samples(rng, functions))
    record(samples, paths)
    model = Model(samples, functions, draw_selection(rng, functions, len(samples)))
    print(flags(model.selection), len(model.kept), "of", len(samples))
    check_samples(model, flags(model.selection))
    check_module(model)
    if model.kept:
        check_exports(model, flags(model.selection))
        check_self_costs(model, flags(model.selection))


def test_a_pipe_warns_when_a_closer_function_comes_late(code):
    paths, functions = code
    address = {frames[0].name: address for address, frames in functions.items()}
    record([Sample(time * SECOND, 10, 10, 0, [address[name]])
            for time, name in enumerate(["job::run", "run", "job::run"], 1)], paths)
    command = "script", "-F", "time", "-S", "run"
    assert perf_sf(*command).stdout.split() == ["2.000000:"]
    piped = perf_sf(*command, "-i", "-", input=Path("pipe.data").read_bytes(), text=False)
    assert piped.stdout.split() == [b"1.000000:", b"2.000000:"]
    assert b"fits a later function more closely" in piped.stderr


def record_each_function(code):
    paths, functions = code
    addresses = {tuple(frames): address for address, frames in functions.items()}.values()
    record([Sample(time * SECOND, 10, 10, 0, [address])
            for time, address in enumerate(addresses, 1)], paths)


@pytest.mark.parametrize("command", [["script"], ["export", "--to", "folded"],
                                     ["query", "list", "functions"]])
def test_an_empty_selection_is_reported(code, command):
    record_each_function(code)
    assert "leaves no sample" in perf_sf(*command, "-S", "no_such_function").stderr
    assert "leaves no sample" not in perf_sf(*command, "-S", "run").stderr


def test_an_object_is_selected_by_the_end_of_its_path(code):
    record_each_function(code)
    ending = "/".join(code[0]["one"].parts[-2:])
    assert perf_sf("script", "-d", ending).stdout == perf_sf("script", "-d", "one").stdout != ""
    assert perf_sf("script", "-d", ending[1:]).stdout == ""


@pytest.mark.parametrize("kind", ["perf.data", "callgrind.out"])
def test_each_function_of_a_profile_selects_its_own_cost(code, kind):
    record_each_function(code)
    perf_sf("export", "-o", "callgrind.out")
    profile = perfsf.load(kind)
    costs = [cost for cost in profile.functions() if cost.self and cost.function.file]
    assert any(" (inlined)" in cost.function.name for cost in costs) == (kind == "callgrind.out")
    for cost in costs:
        assert profile.filter(functions=cost.function).event().total >= cost.self
        assert profile.filter(functions=[cost.function.name]).event().total >= cost.self
    namesakes = [cost for cost in costs if re.fullmatch(r"run\b.*", cost.function.name)]
    assert len(namesakes) > 1
    assert [profile.filter(functions=cost.function).event().total for cost in namesakes] == \
        [cost.self for cost in namesakes]
