"""Native code that is unusual: fibers, moved text, musl, and files without section headers."""
import re
import shutil

import pytest

from harness import compiled, need_root, need_tool, perf_sf, run
from recordings import running
from runtimes import boost_fibers, unusual
from stacks import Stacks, cuts, record_stacks


@pytest.mark.parametrize("how, root", [
    ("context", "[^;]+;"), ("zero", ""), ("trap", "call_on;")])
def test_a_fibers_entry_is_a_root(how, root, unwinder):
    stacks = record_stacks(unwinder, unusual(), how)
    assert stacks.share(f"^app;{root}fiber_entry;work;leaf$", of="leaf") == 1


def test_boosts_fibers(unwinder):
    stacks = record_stacks(unwinder, boost_fibers())
    assert stacks.share("^app;[^;]+;boost::context::detail::fiber_entry[^;]*;leaf$", of="leaf") == 1


@pytest.mark.parametrize("how", ["moved", "moved-quietly"])
def test_text_that_was_moved(how, unwinder):
    stacks = record_stacks(unwinder, unusual("-fno-omit-frame-pointer"), how)
    assert stacks.share("_start;.*;main;work;leaf$", of="^app;.*(leaf|0x)") >= 0.98


def test_text_that_was_moved_before_attaching(unwinder):
    with running(unusual(), "moved", "endless") as target:
        target.stdout.readline()
        perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 4000,
                "-p", target.pid, "sleep", 0.3)
    assert Stacks().share("_start;.*;main;work") == 1


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_musl(flags, unwinder):
    stacks = record_stacks(unwinder, unusual(*flags, compiler="musl-gcc"), "sort")
    assert stacks.share("sort") >= 0.98
    assert stacks.share("^app;[^;]+;(main;)?sort;.*qsort.*compare", of="compare") >= 0.99
    assert stacks.count("main;sort") and stacks.count("^app;[^;]+;sort")


def test_a_file_without_section_headers(unwinder):
    run(need_tool("llvm-objcopy"), "--strip-sections", unusual("-rdynamic"), "app")
    stacks = record_stacks(unwinder, "./app", "context")
    assert stacks.share(r";app\+0x\w+;work;app\+0x\w+$") >= 0.98


def test_the_frames_that_bpf_found_are_kept_and_the_advice_works():
    need_root()
    program = unusual("-fno-stack-clash-protection")
    assert "--unwinder bpf" in record_stacks("user", program, "sparse").summary
    stacks = record_stacks("bpf", program, "sparse")
    assert stacks.share("_start;.*;main;realigned;sparse;work;leaf", of="leaf") == 1


@pytest.mark.parametrize("size, advised", [(8192, True), (65528, False)])
def test_a_larger_copy_is_advised_only_if_there_is_one(size, advised):
    program = compiled("gcc", "-O2", "deep-stack.c", name="deep")
    said = record_stacks("user", program, 1000, 50, options=["--call-graph", f"sframe,{size}"])
    for text in said.summary, cuts()[0]["remedy"], perf_sf("script").stderr:
        assert "--unwinder bpf" in text and ("sframe,65528" in text) == advised


def test_a_stripped_program_is_told_its_package():
    need_tool("dpkg")
    record_stacks("user", "/usr/bin/gzip", "-9c", shutil.which("perf"), text=False)
    assert re.search("No symbols for /usr/bin/gzip .*: install the -dbgsym or -dbg package of gzip",
                     perf_sf("report").stdout)


def test_annotate_tells_a_stripped_program_from_one_built_without_lines():
    program = compiled("gcc", "-O2", "-rdynamic", "deep-stack.c", name="deep")
    run("strip", program, "-o", "app")
    for command, cause in ("./app", "app is stripped; install its debug"), (program, "without -g"):
        record_stacks("user", command, 10, 50, options=["-N"])
        assert cause in perf_sf("annotate", "--no-asm", "main").stdout


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_a_thread_that_is_being_born_is_whole_and_its_parent_keeps_its_callers(compiler, unwinder):
    need_root()
    program = compiled(need_tool(compiler), "-O2", "-static", "-pthread", "births.c", name="births")
    perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock", "-F", 10000, "--", program)
    stacks = Stacks()
    born = stacks.count(r"^births;_*clone3?;ret_from_fork")
    assert born == stacks.count("ret_from_fork") > 0
    assert stacks.share(r";main;.*clone3?;", of="sys_clone") >= 0.95


def test_a_compilers_suffix_is_not_a_name():
    program = compiled("gcc", "-O2", "deep-stack.c", name="deep")
    run("objcopy", "--redefine-sym", "main=main.avx2", program, "app")
    record_stacks("user", "./app", 10, 50, options=["-N"])
    assert perf_sf("query", "cost", "main.avx2").stdout
    assert "matches 'avx2'" in perf_sf("query", "cost", "avx2", check=False).stderr
