"""Recordings on AArch64, with pointer authentication and SVE, against the calls that were made."""
import json
import os
import re
from collections import Counter

import pytest

from harness import BUILD, WORKLOADS, compiled, need_tool, perf, perf_sf, run
from stacks import Stacks

pytestmark = pytest.mark.guest_only(cpu="aarch64", model="max")

SIGNED = "-mbranch-protection=standard"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
NO_RECORDS = "-fomit-frame-pointer"
# The callers of each function in frames-aarch64.c. "?" is code outside that file.
CALLERS = {
    "leaf": "with_alloca large scalable calls_generated",
    "leaf_with_frame": "with_alloca ends_in_jump compare",
    "with_alloca": "large returns_early scalable ?", "large": "run_round on_signal",
    "scalable_leaf": "scalable", "on_signal": "?", "compare": "?", "run_round": "main", "main": "?",
    **dict.fromkeys("returns_early ends_in_jump scalable calls_generated use_libc".split(),
                    "run_round"),
}


def frames(flags):
    return compiled("gcc", "-O2", "-march=armv8.3-a+sve", *flags.split(), "frames-aarch64.c",
                    name="frames")


def stats():
    return json.loads(perf_sf("report", "--unwind-stats", "--json").stdout)


def check_calls(least_whole):
    """Each frame's caller is one that the source has, and the SVE frames were seen."""
    text = perf_sf("script", "-F", "ip,sym", "--no-inline").stdout
    calls = Counter()
    for sample in text.split("\n\n"):
        names = [line.split()[1] for line in sample.splitlines() if line]
        calls.update((callee, caller if caller in CALLERS else "?")
                     for callee, caller in zip(names, names[1:]) if callee in CALLERS)
    assert [call for call in calls if call[1] not in CALLERS[call[0]].split()] == []
    assert calls["scalable_leaf", "scalable"] > 3 and calls["scalable", "run_round"] > 20
    counts = stats()
    assert counts["whole"] >= least_whole * counts["unwound"], counts


def stepped(*command, env=None):
    """The number of steps, and counts by verdict and function."""
    steps, *lines = run(BUILD / "tools/single-step", *command, env=env,
                        timeout=250).stdout.splitlines()
    counts = {(verdict, function): int(count)
              for tables, verdict, count, function in (line.split(None, 3) for line in lines)
              if tables == "dwarf" and verdict != "frames"}
    # unwinding.md lists this among the known gaps.
    assert counts.pop(("wrong", "_start"), 0) <= 2
    return int(steps.split()[1]), counts


@pytest.mark.parametrize("flags, with_vg", [
    (SIGNED, False), (f"{SIGNED} {NO_TABLES}", False), (NO_RECORDS, True),
    (f"{NO_RECORDS} {NO_TABLES}", False),
], ids=["tables", "no tables", "no records", "neither"])
def test_every_instruction_has_the_stack_of_its_calls(flags, with_vg):
    environment = {**os.environ, "SINGLE_STEP_VG": "1"} if with_vg else None
    steps, counts = stepped(frames(f"{flags} -static"), 2, env=environment)
    assert not {"wrong", "misdescribed"} & {verdict for verdict, _ in counts}, counts
    # Nothing describes a frame that has a record but a size that is unknown, if none is above it.
    least = 0.8 if flags == f"{NO_RECORDS} {NO_TABLES}" else 0.99
    assert counts["whole", "all"] > least * steps > 10000, counts


@pytest.mark.parametrize("case, jumpers", [
    ("throw", {"_Unwind_RaiseException"}), ("longjmp", {"__longjmp"})], ids=["throw", "longjmp"])
def test_every_instruction_of_a_jump_has_its_callers_or_is_cut(case, jumpers):
    """With -static, the first exception sorts all tables, which is too much to step through."""
    program = compiled("g++", "-O2", "-static-pie", SIGNED, "jumps.cpp", name="jumps")
    steps, counts = stepped(program, case, "once")
    assert not {"wrong", "misdescribed"} & {verdict for verdict, _ in counts}, counts
    assert {function for verdict, function in counts if verdict == "non-local-jump"} == jumpers
    assert counts["whole", "all"] > 0.95 * steps, counts


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
@pytest.mark.parametrize("flags", [SIGNED, f"{SIGNED} {NO_TABLES}"], ids=["tables", "no tables"])
def test_signed_and_scalable_frames_are_whole(unwinder, flags):
    perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 500, "--duration", "3s",
            "--", frames(flags), 10**9)
    check_calls(0.97)


def test_the_stack_copies_of_perf_are_unwound_without_the_vector_length():
    perf("record", "-e", "cpu-clock:u", "-F", 500, "--call-graph", "dwarf,16384", "-N", "-B",
         "-o", "perf.data", "--", "timeout", 3, frames(SIGNED), 10**9, check=False)
    # Generated code cannot be read afterwards.
    check_calls(0.8)


@pytest.mark.guest_only(cpu="aarch64", model="max", cycles=True)
@pytest.mark.parametrize("recorder", ["user", "bpf", "perf"])
def test_a_hardware_event_gives_the_vector_length(recorder):
    """Without frame records, nothing else leads out of a scalable frame."""
    # The period is a prime, so that it cannot keep step with the loop and miss a function.
    command = ["-e", "cycles:u", "-c", 100003, "--", frames(NO_RECORDS), 10000]
    if recorder == "perf":
        perf("record", "--call-graph", "dwarf,16384", "-N", "-B", "-o", "perf.data", *command)
    else:
        perf_sf("record", "--unwinder", recorder, *command)
    check_calls(0.7)
    assert "lost-register" not in {cut["cause"] for cut in stats()["cuts"]}


PROGRAMS = {
    "python3": ["-c", "import json, time\nfor i in range(10**9): json.dumps([time.time(), i])"],
    "sqlite3": [":memory:", f".read {WORKLOADS / 'heavy.sql'}"],
}


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_real_programs_are_whole(program, unwinder):
    perf_sf("record", "--unwinder", unwinder, "-F", 400, "--duration", "6s", "--",
            need_tool(program), *PROGRAMS[program])
    counts = stats()
    assert counts["whole"] >= 0.995 * counts["unwound"] > 300, counts


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
def test_lazy_binding_has_its_callers(unwinder):
    """With LD_BIND_NOT, every call of a library goes through the loader."""
    perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 500, "--duration", "2s",
            "--", "env", "LD_BIND_NOT=1", frames("-Wl,-z,lazy"), 10**9)
    assert Stacks().share(r";main;run_round;use_libc;_dl_runtime_resolve",
                          of=r"use_libc;_dl_runtime_resolve") > 0.98


@pytest.mark.parametrize("program", [*PROGRAMS, SIGNED, NO_TABLES])
def test_both_unwinders_give_the_same_chains(program):
    command = [program, *PROGRAMS[program]] if program in PROGRAMS else [frames(program), 10**9]
    result = run(BUILD / "tools/compare-unwinders", 3000, *command)
    counts = json.loads(result.stdout)
    assert counts["different"] == 0 and counts["same"] >= 2990, result.stderr


@pytest.mark.parametrize("case, callers", [("altstack", "on_signal"), ("deep", "recurse")])
def test_bpf_walks_what_a_copy_cannot_hold(case, callers):
    summary = perf_sf("record", "--unwinder", "bpf", "--call-graph", "sframe,256", "-F", 300,
                      "--duration", "2s", "--", compiled("gcc", "-O2", SIGNED, "traps.c", name="t"),
                      case).stderr
    assert float(re.search(r"([\d.]+)% whole", summary)[1]) > 90
    lines = perf_sf("export", "--to", "folded", "--no-inline").stdout.splitlines()
    assert any(re.search(rf"_start;.*;main;.*{callers};spin ", line) for line in lines)


def record_generated(unwinder, case):
    """The frames of each stack that counts as whole, innermost first."""
    perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 500, "--duration", "2s",
            "--", compiled("gcc", "-O2", SIGNED, "generated.c", name="generated"), case)
    text = perf_sf("script", "-F", "ip,sym,dso", "--focus", "^_start$").stdout
    return [sample.strip().splitlines() for sample in text.split("\n\n") if sample]


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
@pytest.mark.parametrize("place", ["file", "memory"])
def test_a_frame_pointer_of_zero_is_not_the_end_of_a_stack(unwinder, place):
    with_callers = sum(" work " in stack[0]
                       for stack in record_generated(unwinder, f"zero-{place}"))
    counts = stats()
    cut = sum(cut["stacks"] for cut in counts["cuts"] if cut["cause"] == "no-rule")
    assert cut + with_callers > max(100, 0.9 * counts["unwound"]), counts


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
def test_generated_code_keeps_its_caller_in_prologue_and_epilogue(unwinder):
    inner = [stack for stack in record_generated(unwinder, "calls")
             if ".map)" in stack[0] and int(stack[0].split()[0], 16) % 4096 >= 64]
    assert len({stack[0] for stack in inner}) >= 4
    assert {sum(".map)" in frame for frame in stack) for stack in inner} == {2}
    counts = stats()
    assert counts["whole"] > 0.9 * counts["unwound"], counts
