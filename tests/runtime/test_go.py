"""Go: its own tables, and the switches between its stacks."""
import re

import pytest

from harness import WORKLOADS, need_root, need_tool, perf_sf, run
from recordings import record
from runtimes import GO_RELEASES, go_program
from stacks import lines_of, marked_lines, record_stacks
from waits import costs_by

MAIN = r"^app;runtime\.goexit[^;]*;runtime\.main;main\.main;"
# A share of 99% can be told from 99.6% only with thousands of samples.
OFTEN = "-F", 10000


@pytest.mark.parametrize("release", GO_RELEASES)
def test_a_stripped_program_is_whole_on_both_of_its_stacks(release, unwinder):
    stacks = record_stacks(unwinder, go_program(release, "system-stack.go", "-ldflags=-s"),
                           options=OFTEN)
    assert stacks.share("") >= 0.99
    assert stacks.share(MAIN + r"main\.repeat;main\.compute;main\.mix", of="mix") == 1
    located = (MAIN + r"main\.repeat;main\.locate;(runtime\.Callers[^;]*;)?runtime\.callers;"
               r"runtime\.systemstack;")
    assert stacks.share(located, of=r"callers\.func1") >= 0.98
    # The allocator asks for its callers too, for the runtime's own heap profile.
    allocating = r"runtime\.mProf_Malloc;runtime\.callers;"
    assert stacks.wrong(f"{located}|{allocating}", of=r"callers\.func1") == []
    lines = lines_of("main.compute")
    hot = marked_lines(WORKLOADS / "system-stack.go", "// mix")
    assert sum(lines.get(line, 0) for line in hot) >= 0.98 * sum(lines.values()) > 0


@pytest.mark.parametrize("release, flags", [
    ("system", ()), ("go-1.26", ()), ("go-1.21", ("-buildmode=pie",))])
def test_the_table_says_what_dwarf_says(release, flags):
    program = go_program(release, "system-stack.go", *flags)
    run("strip", program, "-o", "app")
    record_stacks("user", "./app")
    text = perf_sf("script", "-G", "-F", "ip,dso,sym,srcline", "--no-inline", "--full-source-path",
                   "--dsos", "app").stdout
    ours = dict(re.findall(r"(\w+) .*\n +(\S+:\d+)", text))
    # A position-independent program is loaded at some multiple of the page size.
    start = re.search(r"\[0x(\w+)\(.* @ (\w+) .*/app$",
                      perf_sf("script", "--show-mmap-events", "-F", "pid").stdout, re.M)
    linked = int(re.search(r"LOAD +0x0+ (\w+)", run("readelf", "-lW", program).stdout)[1], 16)
    bias = int(start[1], 16) - int(start[2], 16) - linked
    theirs = run(need_tool("llvm-symbolizer"), "--no-inlines", "--output-style=GNU", "-f=none",
                 "-e", program, *(hex(int(address, 16) - bias) for address in ours)).stdout
    assert len(ours) > 30 and list(ours.values()) == theirs.split()


def test_a_lookup_names_the_table():
    program = go_program("system", "system-stack.go")
    address = re.search(r"(\w+) T main\.main$", run("nm", program).stdout, re.M)[1]
    assert perf_sf("sframe", "lookup", program, address).stdout.splitlines()[:2] == [
        "function main.main", "table    runtime"]


def test_c_code_has_the_goroutine_that_called_it(unwinder):
    stacks = record_stacks(unwinder, go_program("system", "calls-c.go"), options=OFTEN)
    to_c = MAIN + r"main\.work;main\._Cfunc_c_\w+[^;]*;runtime\.cgocall;runtime\.asmcgocall[^;]*;"
    assert stacks.share(to_c + "(_cgo_\\w+;)?c_middle;c_leaf$", of="c_leaf") >= 0.98
    back = to_c + ".*c_caller;.*crosscall2;.*main.called_back"
    assert stacks.wrong(back, of="main.called_back") == []
    if unwinder == "bpf":
        assert stacks.share(back, of="main.called_back") >= 0.95


def test_a_wait_is_charged_to_the_function_that_made_the_system_call():
    need_root()
    record("--off-cpu", go_program("system", "nap.go"))
    costs = costs_by("sym", "off-cpu")
    assert costs["main.nap"] >= 2 * 10**8 and not any("futex" in name for name in costs)
