"""Whole recordings of stacks that are hard to unwind, under each unwinder."""
import json
import re
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest

from harness import WORKLOADS, compiled, need_tool, perf_sf, run

LOADER = "/lib64/ld-linux-x86-64.so.2"
ENOUGH = 30


def workload(source, *flags):
    return compiled("gcc", "-O2", "-fno-builtin", *flags, source, "cpu-budget.c", name="program")


def traps(*flags):
    return workload("traps.c", *flags)


class Profile:
    """Samples of user time. A stack is the names of its frames, innermost first."""

    def __init__(self, unwinder, *command, options=(), **arguments):
        self.summary = perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 3000,
                               *options, "--", *command, **arguments).stderr

    def stacks(self, through):
        text = perf_sf("script", "-F", "ip,sym", "--no-inline", "--max-stack", 8000).stdout
        stacks = [tuple(line.split(None, 1)[1] for line in sample.splitlines() if line)
                  for sample in text.split("\n\n")]
        # Not the samples in the handler that ends the program.
        found = [stack for stack in stacks if through in stack and "finish" not in stack]
        assert len(found) >= ENOUGH, Counter(stacks)
        return found

    def callers(self, function):
        """The distinct stacks above a function. libc's names depend on its debug file."""
        def plain(name):
            return name if name in ("main", "_start") or not name.startswith(("_", "[")) else "?"
        return {tuple(map(plain, stack[stack.index(function) + 1:]))
                for stack in self.stacks(function)}

    def stats(self):
        return json.loads(perf_sf("report", "--unwind-stats", "--json").stdout)

    def main_cut(self):
        """The cause of nearly all samples' cuts, and its object."""
        stats = self.stats()
        cut = max(stats["cuts"], key=lambda cut: cut["stacks"])
        assert cut["stacks"] >= max(ENOUGH, 0.95 * stats["cut"]), stats
        return cut["cause"], Path(cut["object"]).name

    def share_whole(self):
        stats = self.stats()
        assert stats["unwound"] >= ENOUGH
        return stats["whole"] / stats["unwound"]


def from_start(*functions):
    return {(*functions, "main", "?", "?", "_start")}


@pytest.mark.parametrize("case, callers", [
    ("big", ["big_frames"] * 9), ("deep", ["recurse"] * 301),
], ids=["big", "deep"])
def test_large_stacks_are_whole(unwinder, case, callers):
    assert Profile(unwinder, traps(), case).callers("spin") == from_start(*callers)


@pytest.mark.parametrize("flags", [
    "-fuse-ld=lld", "-fuse-ld=gold", "-fuse-ld=mold", "-static", "-no-pie", "-static-pie",
])
def test_every_way_of_linking_gives_whole_stacks(unwinder, flags):
    profile = Profile(unwinder, traps("-Wa,--gsframe", flags), "recursive")
    assert profile.callers("spin") == from_start(*["recurse"] * 6)
    stats = profile.stats()
    assert stats["frames"]["sframe"] > 6 * ENOUGH and stats["frames"]["eh_frame"] > ENOUGH


def test_a_signal_handler_leads_to_the_interrupted_code(unwinder):
    for stack in Profile(unwinder, traps("-static"), "signal").stacks("spin"):
        assert stack[:3] == ("spin", "on_signal", "__restore_rt")
        assert stack[-5:-3] == ("raise_signal", "main") and stack[-1] == "_start"


def test_an_alternate_stack_is_whole_or_says_why(unwinder):
    profile = Profile(unwinder, traps(), "altstack")
    ends = {stack[-1] for stack in profile.stacks("on_signal")}
    if unwinder == "bpf":
        assert ends == {"_start"}
    else:
        assert "_start" not in ends and profile.main_cut() == ("other-stack", "libc.so.6")


def test_untouched_pages_are_whole_or_say_why(unwinder):
    """BPF leaves the loader's lazy binding to a stack copy, so the program does without it."""
    profile = Profile(unwinder, compiled("gcc", "-O2", "-DFRAME=20000", "-Wl,-z,now",
                                         "deep-stack.c", name="deep"), 2, 50)
    if unwinder == "bpf":
        assert profile.callers("spin") == from_start("descend", "descend")
    else:
        assert profile.main_cut() == ("untouched-page", "deep")
        assert profile.summary.count("a larger copy will not help") == 1


def test_a_small_copy_is_counted_and_its_remedy_named_once():
    profile = Profile("user", traps(), "big", options=["--call-graph", "sframe,8192"])
    assert profile.callers("spin") == {("big_frames", "big_frames")}
    assert profile.main_cut() == ("copy-too-small", "program")
    assert profile.summary.count("--call-graph sframe,65528") == 1


@pytest.mark.parametrize("case, flags", [
    ("vdso", ""), ("plt", ""), ("plt", "-fuse-ld=lld"), ("plt", "-fuse-ld=mold"),
    ("plt", "-Wa,--gsframe -fcf-protection=full -Wl,-z,ibtplt"),
])
def test_stubs_and_the_vdso_are_whole(unwinder, case, flags):
    profile = Profile(unwinder, traps(*flags.split()), case, options=["-F", 10000])
    assert profile.callers("main") == {("?", "?", "_start")}
    assert profile.share_whole() > 0.99


def test_debug_frame_serves_code_without_eh_frame(unwinder):
    profile = Profile(unwinder, traps("-g", "-fno-asynchronous-unwind-tables"), "recursive")
    assert profile.callers("spin") == from_start(*["recurse"] * 6)
    assert profile.stats()["frames"]["debug_frame"] >= 8 * ENOUGH


def test_debug_frame_is_found_in_a_compressed_debug_file():
    program = traps("-g", "-fno-asynchronous-unwind-tables")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, "program.debug")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=program.debug", program, "program")
    assert Profile("user", "./program", "recursive").callers("spin") == from_start(*["recurse"] * 6)


@pytest.mark.parametrize("launcher", [["env"], ["sh", "-c", 'exec "$0" "$1"'], [LOADER]],
                         ids=["env", "shell", "loader"])
def test_the_way_a_program_is_started_does_not_matter(unwinder, launcher):
    profile = Profile(unwinder, *launcher, traps(), "recursive")
    assert profile.callers("spin") == from_start(*["recurse"] * 6)


def test_each_sample_uses_the_library_of_its_time(unwinder):
    libraries = [compiled("gcc", "-O2", "-shared", "-fPIC", f"-DFRAME={size}", "reload.c",
                          name=f"frame-{size}.so") for size in (1024, 2048)]
    profile = Profile(unwinder, workload("reload.c"), 100000, *libraries)
    assert profile.callers("inner") == from_start("work", "use")


def test_sframe_alone_is_enough(unwinder):
    run("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", traps("-Wa,--gsframe"), "program")
    profile = Profile(unwinder, "./program", "recursive")
    assert profile.callers("spin") == from_start(*["recurse"] * 6)
    assert profile.share_whole() > 0.97


def damaged(program, change):
    """A copy of the program, whose .sframe section has been through a function."""
    run("objcopy", "-O", "binary", "-j", ".sframe", program, "section")
    section = Path("section").read_bytes()
    shutil.copy(program, "program")
    Path("program").write_bytes(program.read_bytes().replace(section, change(section)))
    return "./program"


def without_rows(section):
    start = 28 + struct.unpack_from("<I", section, 24)[0]
    return section[:start] + b"\xff" * (len(section) - start)


@pytest.mark.parametrize("change", [
    lambda section: section[:2] + b"\x09" + section[3:], without_rows,
], ids=["header", "rows"])
def test_a_damaged_table_gives_one_warning_and_dwarf(change):
    profile = Profile("user", damaged(traps("-Wa,--gsframe"), change), "recursive")
    assert profile.summary.count("using DWARF instead") == 1
    assert profile.callers("spin") == from_start(*["recurse"] * 6)


def test_an_empty_section_is_no_damage():
    Path("empty").touch()
    run("objcopy", "--add-section", ".sframe=empty", traps(), "program")
    profile = Profile("user", "./program", "recursive")
    assert "DWARF" not in profile.summary and profile.share_whole() > 0.97


@pytest.mark.parametrize("flags", ["-DCFA_IN_RBX -Wa,--gsframe", "-DFRAME_POINTER", "-DNO_TABLE"])
def test_odd_frames_are_passed(unwinder, flags):
    profile = Profile(unwinder, workload("stack-odd.S", *flags.split()))
    assert profile.callers("spin") == from_start("odd")


@pytest.mark.parametrize("macro, cause", [
    ("NO_RETURN", "no-rule"), ("BAD_OPERATION", "bad-rule"), ("SCRATCH_REGISTER", "lost-register"),
    ("WRONG_OFFSET", "no-mapping"), ("WRONG_OFFSET=0", "bad-frame"),
])
def test_no_frame_is_made_up(unwinder, macro, cause):
    profile = Profile(unwinder, workload("stack-odd.S", f"-D{macro}"))
    assert profile.callers("spin") == {("odd",)}
    assert profile.main_cut() == (cause, "program")


def test_a_32_bit_process_gets_its_reason(unwinder):
    program = compiled("gcc", "-m32", "-nostdlib", "-static", "stack-odd.S", name="i386")
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    profile = Profile(unwinder, program)
    assert set(profile.stacks("_start")) == {("_start",)}
    assert profile.main_cut() == ("32-bit", "i386")


def test_the_statistics_count_each_step_by_its_table(unwinder):
    """spin and main have SFrame rows, odd a frame pointer, and libc's two frames .eh_frame."""
    Profile(unwinder, workload("stack-odd.S", "-DFRAME_POINTER", "-Wa,--gsframe"))
    lines = perf_sf("script", "-F", "time,ip,sym", "--ns", "--no-inline").stdout.split("\n\n")
    times = [sample.split(":")[0].strip() for sample in lines if sample.split()[2:3] == ["spin"]]
    inside = [sample for sample in lines if sample and times[0] <= sample.split(":")[0].strip()
              <= times[-2]]
    stats = json.loads(perf_sf("report", "--unwind-stats", "--json", "--time",
                               f"{times[0]},{times[-2]}").stdout)
    spins, odds = (sum(f" {name}\n" in sample for sample in inside) for name in ("spin", "odd"))
    assert stats["whole"] == stats["samples"] == len(inside) >= ENOUGH
    assert stats["frames"] == {"sframe": spins + len(inside), "fp": odds,
                               "eh_frame": 2 * len(inside), "debug_frame": 0}


def test_rust_threads_are_whole(unwinder):
    profile = Profile(unwinder, compiled("rustc", "-O", "stack-chain.rs", name="chain"))
    chain = ("stack_chain::leaf", "stack_chain::middle", "stack_chain::outer")
    for stack in profile.stacks(chain[-1]):
        assert stack[:stack.index(chain[-1]) + 1] in {chain, chain[1:], chain[2:]}
    assert profile.share_whole() > 0.97


def test_native_and_jit_frames_share_a_stack(unwinder):
    source = (WORKLOADS / "jit.js").read_text().replace("r < 20", "r < 1")
    Path("jit.js").write_text(source)
    profile = Profile(unwinder, need_tool("node"), "--perf-basic-prof", "jit.js")
    text = perf_sf("script", "-F", "pid,ip,sym", "--no-inline", "--max-stack", 8000).stdout
    Path(f"/tmp/perf-{text.split()[0]}.map").unlink()
    in_fib = [sample.split() for sample in text.split("\n\n") if "fib " in sample]
    assert len(in_fib) >= 10
    assert sum(sample[-1] == "_start" for sample in in_fib) > 0.9 * len(in_fib)
    assert min(profile.stats()["frames"][source] for source in ("fp", "eh_frame")) > ENOUGH


@pytest.mark.parametrize("command", [
    ["g++", "-O2", "-S", "-o", "out.s", "small.cpp"],
    ["sqlite3", ":memory:", "with recursive n(i) as (select 1 union all select i + 1 from n "
     "where i < 100000) select count(distinct printf('%x', i * 7919)) from n"],
], ids=lambda command: command[0])
def test_real_programs_are_whole(unwinder, command):
    Path("small.cpp").write_text("#include <vector>\nstd::vector<int> f(int n) { return {n, n}; }")
    assert Profile(unwinder, need_tool(command[0]), *command[1:]).share_whole() >= 0.98


def whole_stacks(profile):
    """The stacks that count as whole, outermost frame first, each with its number of samples."""
    lines = perf_sf("export", "--to", "folded", "--no-inline").stdout.splitlines()
    stacks = {tuple(line.rsplit(" ", 1)[0].split(";")[1:]): int(line.split()[-1]) for line in lines}
    assert sum(stacks.values()) == profile.stats()["samples"]
    return {stack: n for stack, n in stacks.items() if stack[0] != "[truncated]"}


def jumps(*flags):
    return compiled("g++", "-O2", "-x", "c++", "jumps.cpp", "-x", "c", "cpu-budget.c", *flags,
                    name="jumps")


@pytest.mark.parametrize("flags", ["", "-fno-omit-frame-pointer -static"])
@pytest.mark.parametrize("case, jumper", [
    ("throw", r"_Unwind_RaiseException"), ("longjmp", r"_*(libc_sig)?longjmp(_chk)?"),
], ids=["throw", "longjmp"])
def test_a_jump_has_its_callers_or_is_cut(unwinder, case, jumper, flags):
    """Only one sample in a hundred falls where longjmp has begun to change the registers."""
    budget = ["-DMILLISECONDS=250"] if case == "longjmp" else []
    profile = Profile(unwinder, jumps(*flags.split(), *budget), case, options=["-F", 10000])
    found = Counter()
    for stack, samples in whole_stacks(profile).items():
        if any(re.fullmatch(jumper, name.split("@")[0]) for name in stack):
            found[stack[stack.index("main"):][:4]] += samples
    assert list(found) == [("main", "catches", "passes", "jumps")] and found.total() >= ENOUGH
    assert "non-local-jump" in {cut["cause"] for cut in profile.stats()["cuts"]}
    assert profile.share_whole() > 0.75


def generated(case):
    return [workload("generated.c"), case]


@pytest.mark.parametrize("place", ["file", "memory"])
def test_a_frame_pointer_of_zero_is_not_the_end_of_a_stack(unwinder, place):
    profile = Profile(unwinder, *generated(f"zero-{place}"))
    # The loader runs the constructors of libraries from _dl_start_user.
    assert all("main" in stack for stack in whole_stacks(profile) if "run" in stack or
               "work" in stack or stack[0] not in ("_start", "_dl_start_user"))
    assert profile.stacks("work")


def generated_callers():
    """For whole stacks that end in generated code, how many generated frames each has."""
    text = perf_sf("script", "-F", "ip,sym,dso", "--focus", "^main$").stdout
    stacks = [sample.strip().splitlines() for sample in text.split("\n\n") if sample]
    return Counter(sum(".map)" in frame for frame in stack) for stack in stacks
                   if ".map)" in stack[0] and int(stack[0].split()[0], 16) % 4096 >= 64)


def test_generated_code_keeps_its_caller_in_prologue_and_epilogue(unwinder):
    profile = Profile(unwinder, *generated("calls"), options=["--duration", "500ms"])
    assert list(generated_callers()) == [2] and profile.share_whole() > 0.95


def test_generated_code_that_cannot_be_read_is_cut_where_its_frame_is_in_doubt():
    run(need_tool("perf"), "record", "-e", "cpu-clock:u", "-F", 3000, "--call-graph", "dwarf",
        "-N", "-B", "-o", "perf.data", *generated("calls-briefly"))
    stats = json.loads(perf_sf("report", "--unwind-stats", "--json").stdout)
    assert list(generated_callers()) == [2] and stats["cut"] >= 10
