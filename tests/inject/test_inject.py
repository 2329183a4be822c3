"""inject, whose output stock perf must name without the files that the input needed."""
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import WORKLOADS, need_tool, perf, perf_sf, run
from recordings import service


@pytest.mark.parametrize("recorder", [perf, perf_sf])
def test_generated_code_gets_files_with_names_and_lines(recorder):
    recorder("record", "-k", "mono", "-e", "cpu-clock:u", "-F", 499, "-o", "perf.data",
             need_tool("node"), "--perf-prof", WORKLOADS / "jit.js")
    script = ("script", "-G", "-F", "time,ip,sym,dso")
    before = perf_sf(*script, "--tiers", "-i", "perf.data").stdout.splitlines()
    lines = perf_sf("report", "-q", "-g", "none", "--no-children", "-s", "srcline").stdout
    perf_sf("inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()

    def generated(rows, where):
        return Counter(row.rsplit(" (", 1)[0].strip() for row in rows
                       if re.search(where, row) and "[unknown]" not in row)

    wanted = generated(before, r"perf-\d+\.map")
    assert len(wanted) > 20
    for tool, options in ((perf, []), (perf_sf, ["--tiers"])):
        after = tool(*script, *options, "-i", "jit.data").stdout.splitlines()
        assert generated(after, "jitted-") == wanted
    again = perf_sf("report", "-q", "-g", "none", "--no-children", "-s", "srcline", "-i",
                    "jit.data").stdout
    assert set(re.findall(r"jit\.js:\d+", again)) == set(re.findall(r"jit\.js:\d+", lines)) != set()
    assert run("readelf", "-aw", *Path().glob("jitted-*.so")).stderr == ""


def test_build_ids_outlive_the_program():
    program = Path(shutil.copy(service(), "program")).absolute()
    with open("pipe.data", "wb") as pipe:
        perf("record", "-e", "cpu-clock:u", "-o", "-", program, "spin", 100, stdout=pipe)
    perf_sf("inject", "-b", "-i", "pipe.data", "-o", "ids.data")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    program.unlink()
    assert f"{build_id} {program}" in perf("buildid-list", "-i", "ids.data").stdout
    for tool in (perf, perf_sf):
        assert " spin+0x" in tool("script", "-i", "ids.data").stdout
