"""Recordings on s390x, which is big-endian. Stock perf reads them there."""
import re

import pytest

from harness import WORKLOADS, need_tool, perf, perf_sf
from stacks import Stacks

pytestmark = pytest.mark.guest_only(cpu="s390x", kernel="6.1")


@pytest.mark.parametrize("command, callers", [
    (["python3", "-c", "import json\nwhile True: json.dumps([1.5])"],
     "Py_BytesMain;Py_RunMain;.*PyEval_EvalCode;_PyEval_EvalFrameDefault"),
    (["sqlite3", ":memory:", f".read {WORKLOADS / 'heavy.sql'}"],
     "main;.*;sqlite3_step;sqlite3VdbeExec"),
], ids=["python3", "sqlite3"])
def test_real_programs_are_whole(command, callers):
    summary = perf_sf("record", "-F", 400, "--duration", "6s", "--", need_tool(command[0]),
                      *command[1:]).stderr
    assert float(re.search(r"([\d.]+)% whole", summary)[1]) >= 99.5
    stacks, callee = Stacks(), callers.split(";")[-1]
    assert stacks.share(f";__libc_start_call_main;{callers}") > 0.9
    theirs = perf("script", "-F", "ip,sym", "--no-inline").stdout.split("\n\n")
    assert sum(f" {callee}\n" in f"{stack}\n" for stack in theirs) == stacks.count(f";{callee}\\b")
