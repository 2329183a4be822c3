"""record --heap against the account that each program keeps itself."""
import os
import platform
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from harness import PERF_SF, compiled, in_env, lacking, need_root, need_tool, perf_sf, refusal, run
from heaps import accounts, heap_program, reported
from recordings import finish, record, recorder, running, samples, stop, under, wait_until
from rotation import finished_files
from runtimes import go_program
from stacks import Stacks
from waits import costs_by

MEBIBYTE = 1 << 20


@pytest.fixture(autouse=True)
def pythons_own_pools(monkeypatch):
    monkeypatch.delenv("PYTHONMALLOC", raising=False)


def check_exact(*command, **options):
    result = record("--heap=1", *command, **options)
    own = accounts(result.stdout)
    assert own and reported(own) == own
    assert "missing" not in result.stderr
    return result


def with_allocator(name):
    path = Path(f"/usr/lib/{platform.machine()}-linux-gnu/{name}")
    if not path.exists():
        lacking(f"{name} is not installed")
    return "sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{path} exec "$@"', "sh"


@pytest.mark.guest
def test_every_call_counts_in_threads_and_children():
    assert "100.00% whole stacks" in check_exact(heap_program(), "count", 300).stderr
    assert costs_by("sym", "peak_bytes")["makes_the_peak"] == 64 * MEBIBYTE
    assert "whole_family" not in costs_by("sym", "peak_bytes")
    assert not any("perf-sf-heap" in name for name in costs_by("dso", "bytes", "--children"))


def test_stock_perf_reads_the_stacks():
    record("--heap=1", heap_program(), "count", 20)
    leaks = under("leaks", samples())
    assert sum(sample.period for sample in leaks if sample.event == "heap-alloc") == 20 * 24
    assert all(sample.functions[-1] == "_start" for sample in leaks)


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4",
                                     "libmimalloc.so.2"])
def test_other_allocators(library):
    check_exact(*with_allocator(library), heap_program(), "count", 300)
    check_exact(*with_allocator(library),
                compiled("g++", "-O2", "-g", "heap-operators.cc", name="operators"))


def test_musl():
    check_exact(heap_program(compiler="musl-gcc"), "count", 300)


@pytest.mark.parametrize("compiler, source", [("g++", "heap-operators.cc"),
                                              ("rustc", "heap-boxes.rs")])
def test_other_languages(compiler, source):
    check_exact(compiled(compiler, "-O", "-g", source, name="program"))


def test_threads_that_outrun_the_recorder_lose_nothing():
    check_exact(heap_program(), "threads", 100000)


def test_a_signal_handler_may_interrupt_a_hook():
    check_exact(heap_program(), "signals", 100000)


def test_programs_of_a_shell_count_apart_for_the_peak():
    program = heap_program()
    check_exact("sh", "-c", f"{program} alone 10; exec {program} alone 20")
    assert costs_by("sym", "peak_bytes")["makes_the_peak"] == 64 * MEBIBYTE


def test_a_killed_program_leaves_all_that_it_did():
    assert check_exact(heap_program(), "die", 500, check=False).returncode == 128 + signal.SIGKILL


def test_estimates_are_unbiased_for_any_size():
    """15% is six standard deviations or more. Each site gets one address again and again."""
    own = accounts(record("--heap=64K", heap_program(), "estimate", 1000).stdout)
    for site, estimate in reported(own).items():
        assert list(estimate) == pytest.approx(list(own[site]), rel=0.15), site


def test_an_ordinary_user_gets_it_with_cpu_samples(as_nobody):
    shutil.copy(heap_program(), ".")
    result = as_nobody("--heap=1", "-e", "cpu-clock", "./heap", "churn", 100000)
    assert reported(["churn"]) == accounts(result.stdout)
    assert sum(costs_by("comm", "cpu-clock").values()) > 0


def test_the_program_outlives_a_killed_recorder():
    script = f"{heap_program()} wait 50000; {heap_program()} die 1"
    with running(PERF_SF, "record", "--heap=1", "sh", "-c", script) as process:
        assert process.stdout.readline().startswith("ready")
        process.kill()
        output, complaints = process.communicate("\n", timeout=60)
    assert accounts(output)["leaks"].calls == 50001 and complaints in ("", "Killed\n")


def test_a_recorder_that_was_paused_loses_nothing():
    """The hooks wait for a silent recorder for two seconds."""
    with recorder("--heap=1", heap_program(), "wait", 100) as process:
        process.stdout.readline()
        stop(process)
        time.sleep(2.1)
        print(file=process.stdin, flush=True)
        own = accounts("".join(iter(process.stdout.readline, "ready 0 0 0\n")))
        process.send_signal(signal.SIGCONT)
        finish(process)
    assert own and reported(own) == own


def test_each_file_of_a_rotation_knows_all_that_is_live():
    """Each file has the whole of one request, and ends during the next."""
    with recorder("--heap=1", "--switch-output=signal", heap_program(), "requests", 10) as process:
        for request in range(7):
            print(file=process.stdin, flush=True)
            if request % 2:
                process.send_signal(signal.SIGUSR2)
            process.stdout.readline()
            wait_until(lambda: len(finished_files()) == (request + 1) // 2)
        finish(process)
    files = finished_files()
    leaked = 0
    for path in files:
        live = costs_by("sym", "live_bytes", "-i", path)
        leaked += costs_by("sym", "bytes", "-i", path).get("leaks_slowly", 0)
        assert (live["at_start"], live["leaks_slowly"]) == (3 * MEBIBYTE, leaked)
        assert live.get("keeps_the_latest", 0) <= 5000
    assert len(files) == 4 and leaked == 70000


SCRIPT = """def small_objects():
    return [(i, 0.5 + i, i, i) for i in range(1000, 101000)]


def large_object():
    return bytearray(30 << 20)


import os, tracemalloc, sys
if sys.argv[1:]:
    tracemalloc.start()
kept = small_objects()
print(tracemalloc.get_traced_memory()[0], flush=True)
large_object()
os._exit(0)
"""


@pytest.mark.parametrize("release", ["system", "python-3.14"])
def test_python_objects_are_charged_to_the_script(release):
    python = "/usr/bin/python3" if release == "system" else in_env(release, "python3")
    Path("app.py").write_text(SCRIPT)
    traced = int(run(python, "app.py", "trace").stdout)
    record("--heap=4K", python, "app.py")
    live = sum(size for name, size in costs_by("sym", "live_bytes", "--frames=mixed").items()
               if name.startswith("small_objects"))
    assert live == pytest.approx(traced, rel=0.12)
    peak = costs_by("sym", "peak_bytes", "--frames=mixed")
    assert peak["large_object"] == pytest.approx(30 * MEBIBYTE, rel=0.01)
    assert re.search(r"^small_objects.* \(.*app.py:2\) holds", perf_sf("memprof").stdout, re.M)


def test_luajit_has_its_frames_on_what_it_maps():
    """Once the file has the first block, the recorder has found the interpreter."""
    Path("app.lua").write_text("""local ffi = require("ffi")
ffi.cdef("void *malloc(size_t);")
function grow() local block = ffi.C.malloc(50000000) return block end
first = ffi.C.malloc(77000000)
io.read()
grow()""")
    with recorder("--heap", need_tool("luajit"), "app.lua") as process:
        wait_until(lambda: "77000000" in perf_sf("script", "-F", "period", check=False).stdout)
        finish(process)
    assert Stacks("-e", "live_bytes").count(r"app\.lua:3|grow") >= 50000000


@pytest.mark.parametrize("flags, words", [(["-static"], "1 programs that did not load the hooks"),
                                          ([], "1 programs with a malloc() of their own")])
def test_a_program_that_is_not_seen_is_reported(flags, words):
    source = "heap.c" if flags else "heap-private.c"
    program = compiled("gcc", "-pthread", *flags, source, name="unseen")
    assert words in record("--heap", "sh", "-c", f"{program} alone 1; true").stderr


def test_a_static_program_needs_privileges(as_nobody):
    shutil.copy(heap_program("-static"), ".")
    result = as_nobody("--heap", "./heap", "alone", 1)
    assert result.returncode == 1 and "static program" in result.stderr


@pytest.mark.parametrize("options, words", [(["--heap=0"], "from 1 to 1G"),
                                            (["--heap", "-a"], "whole processes")])
def test_options_that_cannot_work(options, words):
    assert words in refusal("record", *options, "true")


@pytest.mark.guest
def test_bpf_uprobes_follow_a_static_program():
    need_root()
    assert "uprobes" in check_exact(heap_program("-static"), "alone", 100).stderr


@pytest.mark.guest
def test_bpf_uprobes_follow_a_running_process():
    need_root()
    with running(heap_program(), "wait", 100) as target:
        target.stdout.readline()
        with recorder("--heap=1", "-p", target.pid) as process:
            output = target.communicate("\n", timeout=60)[0]
            wait_until(lambda: process.poll() is not None)
            finish(process)
    own = accounts(output)
    assert reported(own) == own


def test_uprobes_are_named_as_the_cause_of_missing_script_frames():
    need_root()
    script = "print(flush=True); input(); [bytes(9000) for _ in range(100)]"
    with running("/usr/bin/python3", "-c", script) as target:
        target.stdout.readline()
        with recorder("--heap=1", "-p", target.pid) as process:
            target.communicate("\n", timeout=60)
            wait_until(lambda: process.poll() is not None)
            said = finish(process)
    assert "from the uprobes of --heap, which cannot read them" in said and "SIGURG" not in said
    assert "from the uprobes of --heap" in perf_sf("report", "--stdio").stdout


def test_a_library_that_takes_the_place_of_another_has_its_own_rules():
    libraries = [compiled("gcc", "-O2", "-shared", "-fPIC", f"-DSITE={site}", f"-DFRAME={size}",
                          "heap-plugin.c", name=f"{site}.so")
                 for site, size in (("narrow", 256), ("wide", 4096))]
    check_exact(compiled("gcc", "-O2", "heap-plugin.c", name="host"), *libraries, *libraries)
    stacks = Stacks("-e", "allocations")
    assert stacks.count(r"_start;.*;main;(narrow|wide)$") == 4 * 100


def test_it_goes_with_wall_time():
    check_exact("--off-cpu", heap_program(), "alone", 100)
    assert sum(costs_by("comm", "wall").values()) > 0


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_sanitizer_finds_no_fault_with_the_hooks(sanitizer):
    check_exact(heap_program(f"-fsanitize={sanitizer}"), "churn", 1000,
                env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})


def test_python_says_when_its_pools_are_not_seen():
    assert "-X dev" in record("--heap", "/usr/bin/python3", "-X", "dev", "-c", "pass").stderr
    assert "missing" not in record("--heap", "/usr/bin/python3", "-c", "pass").stderr


@pytest.mark.parametrize("source", ["calls-c.go", "nap.go"])
@pytest.mark.parametrize("shell", [(), ("sh", "-c", '"$0"; true')])
def test_gos_heap_is_said_to_be_unseen(source, shell):
    """The second program is static."""
    said = perf_sf("record", "--heap", "--", *shell, go_program("system", source), check=False)
    assert said.stderr.count("cannot see Go's own heap") == 1


def test_a_static_go_program_is_refused_in_one_sentence():
    said = perf_sf("record", "--heap", "--", go_program("system", "nap.go"), check=False)
    (line,) = said.stderr.splitlines()
    assert said.returncode == 1 and "cannot see Go's own heap" in line


def test_other_programs_get_no_warning_about_go():
    assert "Go's" not in record("--heap", "true").stderr
