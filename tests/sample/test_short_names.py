"""--short-names makes one function of the instantiations that it names alike."""
from pathlib import Path

import profiles
from harness import need_tool, perf_sf, run

SOURCE = """
template <class T> __attribute__((noipa)) void add()
{
    for (volatile T i = 0; i < 30000000; i = i + 1);
}
#line 1 "special.h"
template <> __attribute__((noipa)) void add<long>()
{
    for (volatile long i = 0; i < 30000000; i = i + 1);
}
int main() { add<int>(); add<long>(); }
"""


def self_costs(*options):
    rows = [line.split("\t") for line in
            perf_sf("query", *options, "list", "functions").stdout.splitlines()]
    return sorted((row[0], int(row[1])) for row in rows if "add<" in row[0])


def test_instantiations_are_summed_and_can_be_annotated():
    Path("app.cc").write_text(SOURCE)
    run(need_tool("g++"), "-O1", "-g", "app.cc", "-o", "app")
    perf_sf("record", "-e", "cpu-clock:u", "-F", 5000, "--", "./app")
    (_, first), (_, second) = self_costs()
    assert self_costs("--short-names") == [("add<>", first + second)]
    report = perf_sf("report", "--stdio", "--short-names", "-g", "none").stdout
    assert report.count("add<>") == 1
    assert perf_sf("annotate", "--short-names", "add<>").stdout.count(" ret") == 2


def test_a_callgrind_file_is_folded_too():
    profiles.callgrind("perf.data", "fn=add<int>()\n1 10\nfn=add<long>()\n1 5\n")
    assert self_costs("--short-names") == [("add<>()", 15)]
