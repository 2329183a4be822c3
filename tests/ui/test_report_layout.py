"""The options that lay out the text report, against stock perf on one recording."""
import re
from pathlib import Path

import pytest

from terminals import Terminal
from harness import need_root, perf, perf_sf, refusal
from recordings import service


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    need_root()
    path = tmp_path_factory.mktemp("layout") / "perf.data"
    perf("record", "-s", "-o", path, "-e", "cpu-clock", "sh", "-c",
         f"{service()} family 30; dd if=/dev/zero of=/dev/null bs=1M count=900")
    return path


def both(recording, *options):
    return [tool("report", "--stdio", "-i", recording, *options).stdout for tool in (perf_sf, perf)]


def table(text):
    """The headers and the lines, up to their last word. Equal costs may come in any order."""
    lines = [line.rstrip() for line in text.splitlines()]
    header = lines[next(i for i, line in enumerate(lines) if line.startswith("# ..")) - 1]
    return header, sorted(line for line in lines if line and line[0] != "#")


@pytest.mark.parametrize("options", [
    "--hierarchy -s comm,dso", "--hierarchy -n -s dso,comm --percent-limit 3",
    "-F overhead,sample,period,dso", "-F sample,overhead_us,overhead_sys -s comm",
    "--show-cpu-utilization -s comm", "-w 12,3,8 -s comm,dso", "-F dso,overhead -w 9"])
def test_the_table_is_that_of_perf(recording, options):
    ours, theirs = map(table, both(recording, *options.split()))
    assert ours == theirs and len(ours[1]) > 1


def test_fields_decide_the_order(recording):
    ours, theirs = ([line.split()[0] for line in text.splitlines() if line and line[0] != "#"]
                    for text in both(recording, "-F", "comm,overhead"))
    assert ours == sorted(theirs) and len(ours) > 1


def test_the_counts_of_threads_and_the_topology_are_those_of_perf(recording):
    ours, theirs = (sorted(re.findall(r"^ +(\d+) +(\d+) +(\d+)$", text, re.M))
                    for text in both(recording, "-T"))
    assert ours == theirs != []
    ours, theirs = (sorted(re.findall(r"^# +(?:sibling|CPU \d|node\d|pmu map|L\d).*", text, re.M))
                    for text in both(recording, "-I", "--header-only"))
    assert ours == theirs != []


def test_verbose_gives_paths_and_addresses(recording):
    text = perf_sf("report", "-v", "-i", recording).stdout
    assert re.search(rf"{service()} +0x\w+ +\[\.\] spin\n", text)


@pytest.mark.parametrize("width", [60, 80])
def test_the_default_report_fits_the_terminal(width):
    name = "a_function_with_a_long_name" * 6
    Path("callgrind.out").write_text(
        f"events: Ir\nob=/lib{'long' * 20}.so\nfn=main\n1 10\ncfn={name}\ncalls=1 5\n2 30\n"
        f"fn={name}\n5 30\n")
    with Terminal() as terminal:
        terminal.start("--stdio", "-i", "callgrind.out", size=(width, 50), before="PAGER=")
        terminal.expect("restored 0")
        lines = terminal.screen("-J").splitlines()
    assert max(len(line.rstrip()) for line in lines) == width
    assert any(line.rstrip().endswith("...") and "a_func" in line for line in lines)
    assert name in perf_sf("report", "-i", "callgrind.out").stdout


@pytest.mark.parametrize("options, cause", [
    ("-F nonsense", "nonsense"), ("-w 1,x", "-w"), ("--hierarchy -F overhead", "--hierarchy"),
    ("--json -H", "--json"), ("-F ,", "no field")])
def test_refusals(recording, options, cause):
    assert cause in refusal("report", "-i", recording, *options.split())
