"""Generated code: where it lies, how it is unwound and named, and what is advised for it."""
import re
import shlex

import pytest

from harness import WORKLOADS, in_env, need_tool, perf, perf_sf, run
from runtimes import dotnet, node, unusual
from stacks import Stacks, lines_of, marked_lines, record_stacks

TRAMPOLINES = """
import time
def leaf():
    return sum(i * i for i in range(1000))
def outer():
    while time.process_time() < 0.3:
        leaf()
outer()
"""


@pytest.mark.parametrize("how, chain", [
    ("memfd", "generated;work"), ("file", "generated;work"), ("dump", "generated;fiber_entry;work"),
    ("bare", r"0x\w+;fiber_entry;work")])
def test_generated_code_is_whole_and_named(how, chain, unwinder):
    stacks = record_stacks(unwinder, unusual(), how)
    assert stacks.share(f"_start;.*;main;{chain};leaf", of="leaf") >= 0.98
    assert stacks.wrong(f"main;{chain}", of="leaf") == []


def test_a_jitdump_unwinds_stack_copies_later():
    stacks = record_stacks("user", unusual(), "dump", options=["--call-graph", "dwarf"])
    assert stacks.share("main;generated;fiber_entry;work", of="leaf") == 1


@pytest.mark.parametrize("release, option",
                         [("python-3.12", "perf"), ("python-3.13.1", "perf_jit")])
def test_pythons_trampolines(release, option, unwinder):
    stacks = record_stacks(unwinder, in_env(release, "python"), "-S", "-X", option, "-c",
                           TRAMPOLINES)
    assert stacks.share("") >= 0.99
    assert stacks.share("Py_BytesMain;.*;py::outer:.*;py::leaf:", of="py::leaf") >= 0.99


def names_of(function, *options):
    text = perf_sf("query", "list", "functions", *options).stdout
    return re.findall(rf"^([^\t\n]*\b{function}\b[^\t\n]*)", text, re.M)


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_a_javascript_function_is_one_whatever_its_tiers(flag, unwinder):
    stacks = record_stacks(unwinder, *node(flag, "--interpreted-frames-native-stack"))
    has_columns = not run(need_tool("node"), "--version").stdout.startswith("v18.")
    name = f"JS:digest {WORKLOADS}/tiers.js:4{':16' * has_columns}"
    assert names_of("digest") == [name] and stacks.share("JS:repeat", of="JS:digest") >= 0.98
    assert {"^", "*"} <= {tier.split(":")[1][0] for tier in names_of("digest", "--tiers")}
    if flag == "--perf-prof":
        lines, hot = lines_of(name), marked_lines(WORKLOADS / "tiers.js", "// digest")
        assert sum(lines.get(line, 0) for line in hot) >= 0.9 * sum(lines.values()) > 0


def test_what_perf_injected_has_perfs_names():
    perf("record", "-k", "mono", "-e", "cpu-clock:u", "-F", 997, "-o", "raw.data", "--",
         *node("--perf-prof"))
    perf("inject", "--jit", "-i", "raw.data", "-o", "perf.data")
    theirs = len(re.findall(r"digest .*jitted-", perf("script", "-F", "ip,sym,dso").stdout))
    assert Stacks().count("JS:digest") == theirs > 100 and len(names_of("digest")) == 1


def advice():
    found = re.search(r"No symbols for /tmp/perf-.*?: (.*)", perf_sf("report").stdout)
    return found and found[1]


def test_the_advice_for_node_gives_names_and_is_not_repeated():
    record_stacks("user", *node())
    flags = shlex.split(re.fullmatch("start node with (.*)", advice())[1])
    assert record_stacks("user", *node(*flags)).share("JS:repeat", of="JS:digest") >= 0.98
    assert advice() is None and "start node" not in perf_sf("report").stdout
    record_stacks("user", *node(flags[0]))
    # Debian's node has its interpreter in a stripped library.
    is_named = "InterpreterEntryTrampoline" in run("nm", need_tool("node"), check=False).stdout
    assert re.search(f"start node with {flags[1]}\n" if is_named else "No symbols for .*/libnode",
                     perf_sf("report").stdout)


def test_the_advice_for_dotnet_gives_names(unwinder):
    record_stacks(unwinder, *dotnet())
    setting = re.fullmatch("start it with (.*)", advice())[1]
    stacks = record_stacks(unwinder, need_tool("env"), setting, *dotnet())
    assert stacks.share("coreclr_execute_assembly.*Program::Main", of="Program::Main") >= 0.98
    assert advice() is None
