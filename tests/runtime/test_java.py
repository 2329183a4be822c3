"""HotSpot, with no flags and no agent."""
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from harness import PERF_SF, WORKLOADS, in_env, perf, perf_sf, python, run
from recordings import finish, recorder, running, wait_until
from rotation import finished_files
from runtimes import JDKS, java, java_classes
from stacks import Stacks, cuts, lines_of, marked_lines, record_stacks

INLINED = r"(?:_\[i\])?"
CHAIN = (r"JavaMain;.*call_stub;Shop\.main;Shop\.repeat;Shop\$\$Lambda[^;]*applyAsLong"
         rf"{INLINED};Shop\.checkout{INLINED};Shop\.price{INLINED};Shop\.weigh{INLINED}(;|$)")


def record_java(unwinder, jdk, *arguments, **named):
    """A JVM must be read within a second, so the recorder is spared reading and copying libjvm."""
    command = java(jdk, *arguments, **named)
    (Path(command[0]).resolve().parents[1] / "lib/server/libjvm.so").read_bytes()
    return record_stacks(unwinder, *command, options=["-N"])


@pytest.mark.parametrize("jdk", JDKS)
def test_methods_have_their_callers_and_lines(jdk, unwinder):
    """JDK 25 starts under a frame with an untouched page, where copies end. So it runs longer."""
    stacks = record_java(unwinder, jdk, "chain", 1500 if jdk == "jdk-25" else 500)
    assert stacks.share("") >= 0.95
    assert stacks.share(r"Shop\.main;Shop\.repeat;.*Shop\.weigh", of=r"Shop\.repeat") >= 0.95
    assert stacks.wrong(CHAIN.replace("JavaMain;", ""), of=r"Shop\.weigh") == []
    assert perf_sf("query", "cost", "weigh").stdout == perf_sf("query", "cost", "Shop.weigh").stdout
    assert "/tmp/perf-" not in perf_sf("report").stdout
    lines = perf_sf("script", "-F", "ip,sym,srcline").stdout
    found = set(re.findall(r"Shop\.(weigh|price)\b.*\n +(Shop\.java:[1-9]\d*)", lines))
    assert {name for name, _ in found} == {"weigh", "price"}
    assert all(line in marked_lines(WORKLOADS / "Shop.java", f"// {name}") for name, line in found)


@pytest.mark.parametrize("flag", ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"])
def test_each_way_of_running_code(flag):
    stacks = record_java("user", "system", "chain", 300, flags=[flag])
    assert stacks.share(CHAIN.replace("JavaMain;", ""), of=r"Shop\.weigh") >= 0.98
    hot = marked_lines(WORKLOADS / "Shop.java", "// weigh")
    assert flag != "-Xint" or len(set(lines_of("Shop.weigh")) & hot) > 1


@pytest.mark.parametrize("jdk", ["jdk-11", "jdk-25"])
def test_a_class_that_was_unloaded_lends_no_name(jdk):
    stacks = record_java("user", jdk, "plugins", 25)
    named = [re.search(r"^(\w+);.*Plugin\.(run\d+)", stack) for stack in stacks.counts]
    pairs = {match.groups() for match in named if match}
    assert len(pairs) >= 20 and all(thread == method for thread, method in pairs)


def test_names_are_in_the_recording(unwinder):
    """The JVM is attached to, and each rotated file, copy and pickle is read without it."""
    with running(*java("system", "chain", 600000)) as target:
        target.stdout.readline()
        with recorder("-N", "--unwinder", unwinder, "--switch-output", "-F", 4000, "-p",
                      target.pid) as process:
            time.sleep(0.5)
            process.send_signal(signal.SIGUSR2)
            wait_until(finished_files)
            time.sleep(0.5)
            process.terminate()
            finish(process)
    assert len(finished_files()) == 2
    for file in finished_files():
        assert Stacks("-i", file).share(r"Shop\.repeat;.*Shop\.weigh", of=r"Shop\.repeat") >= 0.95
    perf_sf("export", "-i", file, "--to", "perf", "-o", "copy.data")
    assert Stacks("-i", "copy.data").counts == Stacks("-i", file).counts
    assert "Shop.weigh" in python("-c", "import perfsf, pickle; print(pickle.loads(pickle.dumps("
                                  "perfsf.load('copy.data'))).functions())").stdout
    assert "libjvm.so" in perf("script", "-i", file).stdout


def test_a_jvm_that_cannot_be_read_is_cut_and_the_remedy_works(as_nobody):
    classes = shutil.copytree(java_classes(), "classes")
    command = [in_env("system", "java"), "-XX:-UsePerfData", "-cp", classes, "Shop", "chain", 300]
    refusing = run("gcc", "-shared", "-xc", "-", "-o", "refuse.so", input="""
        #include <errno.h>
        long process_vm_readv(void) { errno = EPERM; return -1; }""").args[-1]
    said = run("env", f"LD_PRELOAD=./{refusing}", "ASAN_OPTIONS=verify_asan_link_order=0", PERF_SF,
               "record", "--", *command).stderr
    assert "let perf-sf record start the program" in said
    assert "no-access" in [cut["cause"] for cut in cuts()]
    assert as_nobody("-N", "-o", "own.data", "--", *command).returncode == 0
    assert Stacks("-fi", "own.data").share(r"Shop\.weigh", of=r"Shop\.repeat") >= 0.95


def test_stack_copies_are_told_to_let_perf_sf_unwind():
    record_stacks("user", *java("system", "chain", 200), options=["--call-graph", "dwarf"])
    assert "which reads the running process" in perf_sf("report").stdout
    assert "fasynchronous" not in perf_sf("report").stdout
