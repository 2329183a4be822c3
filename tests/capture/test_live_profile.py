"""A capture that feeds the profile builder, with no file in between."""
import os
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import BUILD, need_root, perf_sf, run
from recordings import record, service

EVERY_FAULT = "page-faults/period=1/u"


def capture(*arguments, **options):
    return run(BUILD / "tools/capture-profile", *arguments, **options)


def stacks(folded, through):
    lines = (line.rsplit(" ", 1) for line in folded.splitlines())
    return Counter({stack: int(count) for stack, count in lines if through in stack.split(";")})


def samples_at_ticks(result):
    return [int(line.split()[1]) for line in result.stderr.splitlines() if line.startswith("tick")]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("mode", ["sframe", "dwarf"])
def test_a_live_profile_is_that_of_a_recording(mode, threads, monkeypatch):
    # The faults of binding a symbol depend on what is in the page cache.
    monkeypatch.setenv("LD_BIND_NOW", "1")
    command = [service(), "churn", 0]
    live = capture("-j", threads, "-g", mode, "-e", EVERY_FAULT, *command, input="\n\n")
    assert not os.listdir()
    record("--call-graph", mode, "-e", EVERY_FAULT, *command, input="\n\n")
    recorded = perf_sf("export", "--to", "folded", "-o", "-").stdout
    reported = perf_sf("report", "--stdio", "-n", "--no-children", "-g", "none", "-S", "do_task")
    faults = [line for line in live.stderr.splitlines() if line.isdigit()][-1]
    assert stacks(live.stdout, "do_task") == stacks(recorded, "do_task")
    [(stack, count)] = stacks(live.stdout, "do_task").most_common(1)
    assert stack.endswith(";start_thread;run_task;do_task") and count == int(faults)
    assert faults in reported.stdout.split()


def test_the_profile_grows_while_the_target_runs():
    result = capture("-e", "cpu-clock:u", service(), "spin", 600)
    counts = samples_at_ticks(result)
    assert counts == sorted(counts) and len({count for count in counts if count}) >= 4
    assert counts[-1] <= sum(stacks(result.stdout, "service").values())


def test_an_idle_target_gives_ticks_and_the_consumer_may_stop_early():
    began = time.monotonic()
    assert len(samples_at_ticks(capture("-n", 12, "sleep", 100))) == 12
    assert time.monotonic() - began < 50


def test_waits_are_samples_of_the_stream():
    need_root()
    result = capture("-w", service(), "lock", 100)
    waited = next(float(line) for line in result.stderr.splitlines() if line[0].isdigit())
    assert 150e6 < sum(stacks(result.stdout, "wait_for_lock").values()) <= waited * 1e6


GENERATED_LOOP = """
import ctypes, mmap, os
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(bytes.fromhex("ffcf 75fc c3"))  # 1: dec %edi; jnz 1b; ret
start = ctypes.addressof(ctypes.c_char.from_buffer(code))
with open(f"/tmp/perf-{os.getpid()}.map", "w") as names:
    print(f"{start:x} 5 generated_loop", file=names)
print(os.getpid())
ctypes.CFUNCTYPE(None, ctypes.c_int)(start)(200_000_000)
"""


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the generated code is for x86-64")
def test_jit_code_has_its_names():
    result = capture("-e", "cpu-clock:u", sys.executable, "-c", GENERATED_LOOP)
    pid = next(line for line in result.stderr.splitlines() if line.isdigit())
    Path(f"/tmp/perf-{pid}.map").unlink()
    assert stacks(result.stdout, "generated_loop")


def test_the_status_of_the_command_is_passed_on():
    assert capture("sh", "-c", "exit 7", check=False).returncode == 7
    assert "cannot run ./absent" in capture("./absent", check=False).stderr
