"""The frames of Python and LuaJIT, from BPF and from the tracer."""
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness import (BUILD, PERF_SF, WORKLOADS, compiled, in_env, need_root, need_tool, perf_sf,
                     run)
from recordings import finish, record, recorder, running, wait_until
from scripting import with_tracefs
from scripts import ALTERNATE, PYTHONS, alternation, gaps, in_the_loop, interpreter
from stacks import ENOUGH, Stacks, lines_of, marked_lines, record_stacks, since

SHAPES = WORKLOADS / "shapes.py"
LUA = WORKLOADS / "scripts.lua"
SYSTEM = interpreter("system")


@pytest.fixture(autouse=True)
def usual_allocator(monkeypatch):
    """The sanitized tests choose one that free-threaded builds refuse."""
    monkeypatch.delenv("PYTHONMALLOC", raising=False)


def script_stacks():
    return Stacks("--frames", "script")


def caller_lines(function, callee):
    """The lines at which the function calls the callee."""
    text = perf_sf("script", "--frames", "script", "-F", "ip,sym,srcline").stdout
    return set(re.findall(rf" {callee}\n.*\n\s+\w+ {function}\n +(\S+)", text))


@pytest.mark.parametrize("release", PYTHONS)
def test_each_sample_has_the_function_that_ran(release, unwinder):
    record_stacks(unwinder, interpreter(release), "-S", ALTERNATE, 0.4, 0.1)
    share, wrong = alternation(*in_the_loop())
    assert share >= 0.99 and wrong == []
    assert script_stacks().share(r";<module>;main;Parser\.feed$", of="feed") == 1
    assert caller_lines("main", r"Parser\.feed") == marked_lines(ALTERNATE, "# feeds")
    lines = lines_of("encode", "--frames", "script")
    assert {max(lines, key=lines.get)} == marked_lines(ALTERNATE, "# encodes")


@pytest.mark.parametrize("release", PYTHONS)
def test_the_offsets_are_those_of_the_headers(release):
    program = interpreter(release)
    headers = run(program, "-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout
    theirs = run(compiled("gcc", "-w", "-I" + headers.strip(), "python-layout.c", name="layout"))
    ours = run(BUILD / "tools/interpreter-layout", program)
    assert len(theirs.stdout.splitlines()) >= 20
    assert set(theirs.stdout.splitlines()) <= set(ours.stdout.splitlines())


@pytest.mark.guest
@pytest.mark.parametrize("choice", ["user", "bpf"])
def test_on_each_machine(choice):
    need_root()
    record_stacks(choice, SYSTEM, "-S", ALTERNATE, 0.5, options=["-F", 499])
    stacks = script_stacks()
    assert stacks.count(r";<module>;main;(Parser\.feed|encode)$") > 0.5 * stacks.count()


@pytest.mark.parametrize("release", ["python-3.9", "system", "python-3.14t", "python-3.15"])
def test_threads_workers_generators_and_coroutines(release, unwinder):
    record_stacks(unwinder, interpreter(release), SHAPES, "callers")
    stacks = script_stacks()
    work = r"work(;work\.<locals>\.<genexpr>)?$"
    for inner, callers in {
            "in_thread;": r";Thread\._bootstrap;.*;Thread\.run;in_thread;",
            "Popen.*in_worker;": r";<module>;callers;.*;BaseProcess\.run;in_worker;",
            "spawn_main.*in_worker;": r";<module>;spawn_main;_main;.*;in_worker;",
            "produce;": ";<module>;callers;relay;produce;",
            ";serve;": ";<module>;callers;run;.*;handle;serve;",
            r"local;": r";callers;Outer\.Größe\.__init__;Outer\.Größe\.__init__\.<locals>\.local;",
    }.items():
        assert stacks.share(callers + work, of=inner + "work") >= 0.99, inner
    assert sum(gaps().values()) <= 0.05 * stacks.count()


@pytest.mark.parametrize("release", ["python-3.10", "python-3.14"])
def test_a_thousand_frames(release, unwinder):
    record_stacks(unwinder, interpreter(release), SHAPES, "deep", options=["-F", 499])
    assert script_stacks().share(";<module>;deep;(descend;){1000}work", of=";work") >= 0.99


@pytest.mark.parametrize("release", ["python-3.9", "python-3.14"])
def test_freed_code_lends_no_name(release, unwinder):
    stacks = record_stacks(unwinder, interpreter(release), SHAPES, "reuse")
    assert stacks.count(r";f\d+[13579];.*(strhex|hexlify)") > 50
    assert stacks.count(r";f\d+[02468];.*(strhex|hexlify)|;f\d+[13579];.*crc32") == 0


def test_an_ordinary_user_gets_them_too(as_nobody):
    as_nobody("-e", "cpu-clock", SYSTEM, "-S", shutil.copy(ALTERNATE, "."), 0.7, 0.1)
    share, wrong = alternation("-f", *in_the_loop())
    assert share >= 0.99 and wrong == []


def test_a_running_process_in_a_container(unwinder):
    need_root()
    with running("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", SYSTEM, ALTERNATE,
                 "forever") as target:
        target.stdout.readline()
        record("--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 4000, "--tree", target.pid,
               "--duration", 0.8)
        target.kill()
    share, wrong = alternation(*in_the_loop())
    assert share >= 0.99 and wrong == []


def test_the_program_behaves_as_it_does_alone():
    command = SYSTEM, WORKLOADS / "undisturbed.py"
    alone = run(*command, check=False)
    traced = perf_sf("record", "--unwinder", "user", "-e", "cpu-clock", "-F", 4000, "--", *command,
                     check=False)
    assert alone.stdout.split() == ["300", "0", "set()", *2 * ["TracerPid:", "0"]]
    assert (traced.stdout, traced.returncode) == (alone.stdout, 7)
    assert script_stacks().count("<module>") > 100


def test_ignored_signals_do_not_put_a_timeout_off():
    """The children end 0.2 s apart, so a wait that began again each time would outlast them all."""
    code = ("import select, subprocess\n"
            "while 'TracerPid:\\t0' in open('/proc/self/status').read(): pass\n"
            "children = [subprocess.Popen(['sleep', str(i / 5)]) for i in range(1, 25)]\n"
            "select.epoll().poll(0.5)\n"
            "print(children[-1].poll())\n"
            "for child in children: child.kill()")
    assert perf_sf("record", "--unwinder", "user", SYSTEM, "-c", code).stdout == "None\n"


def test_a_process_that_cannot_be_read_keeps_its_native_stacks(as_nobody):
    code = "import ctypes\nctypes.CDLL(None).prctl(4, 0)\nfor i in range(10**7): pass"
    said = as_nobody("-e", "cpu-clock", SYSTEM, "-c", code).stderr
    assert "may not be traced" in said and "deeper than its copy" not in said


@pytest.mark.guest
def test_a_traced_process_gains_the_privileges_of_the_program_that_it_becomes(as_nobody):
    Path(shutil.copy("/usr/bin/env", "special")).chmod(0o4755)
    script = ("import os\nwhile 'TracerPid:\\t0' in open('/proc/self/status').read(): pass\n"
              "os.execve('special', ['env', 'sh', '-pc', 'id -u; echo $WORD'], {'WORD': 'kept'})")
    assert as_nobody("-e", "cpu-clock", SYSTEM, "-S", "-c", script).stdout == "0\nkept\n"


def status(pid, field):
    return re.search(rf"{field}:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]


def test_job_control_works_and_a_killed_recorder_does_no_harm():
    with running(SYSTEM, ALTERNATE, "forever") as target:
        target.stdout.readline()
        for _ in range(5):
            with recorder("--unwinder", "user", "-e", "cpu-clock", "-F", 10000, "-p",
                          target.pid) as process:
                wait_until(lambda: status(target.pid, "TracerPid") != "0")
                target.send_signal(signal.SIGSTOP)
                wait_until(lambda: len({status(target.pid, "voluntary_ctxt_switches") +
                                        run("sleep", 0.01).stdout for _ in range(3)}) == 1)
                target.send_signal(signal.SIGCONT)
                process.kill()
            wait_until(lambda: status(target.pid, "TracerPid") == "0")
            wait_until(lambda: status(target.pid, "State") == "R")
        target.kill()


def test_a_thread_that_uses_the_signal_is_left_alone():
    script = ("import signal, time; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])\n"
              "print(flush=True); input()\n"
              "while time.process_time() < 0.3: sum(range(9999))\n"
              "print(signal.sigpending())")
    with running(SYSTEM, "-c", script) as target:
        target.stdout.readline()
        with recorder("--unwinder", "user", "-e", "cpu-clock:u", "-p", target.pid) as process:
            assert target.communicate("\n")[0] == "set()\n"
            finish(process)
    assert max(gaps(), key=gaps().get).startswith("in threads that may not be traced")


def test_waits_and_tracepoints():
    with running(SYSTEM, SHAPES, "wait") as target:
        target.stdout.readline()
        wait_until(lambda: status(target.pid, "State") == "S")
        with_tracefs("sh", "-c", f"{PERF_SF} record --off-cpu -p {target.pid} "
                     "-e cpu-clock,syscalls:sys_enter_clock_nanosleep & "
                     "until [ -e perf.data ]; do sleep 0.01; done; "
                     f"sleep 0.1; echo > /proc/{target.pid}/fd/0; wait")
    waits = Stacks("--frames", "mixed", "--event", "off-cpu", "--weight", "samples")
    assert waits.count(r";<module>;wait;(.*;)?(\w*_)?read\b") == 1
    assert waits.count(";<module>;wait;.*nanosleep.*schedule") == 20
    hits = Stacks("--frames", "mixed", "--event", "syscalls:sys_enter_clock_nanosleep")
    assert hits.count(";<module>;wait;.*nanosleep") == hits.count() == 20


@pytest.mark.parametrize("kind", ["shared", "static", "lua"])
def test_an_embedded_interpreter(kind, unwinder):
    python = f"python3.{sys.version_info.minor}"
    flags = {"shared": f"-I/usr/include/{python} -l{python}",
             "static": f"-I/usr/include/{python} -no-pie -l:lib{python}.a -lm -lz -lexpat",
             "lua": "-DLUA -I/usr/include/luajit-2.1 -lluajit-5.1"}[kind]
    record_stacks(unwinder, compiled("gcc", "-O2", "embeds.c", *shlex.split(flags), name="app"))
    script = "while os.clock[^;]*" if kind == "lua" else "<module>"
    stacks = Stacks("--frames", "mixed")
    assert stacks.share(f";main;.*{script};(.*;)?called_back;own_work$",
                        of=f"{script}.*own_work") == 1
    assert stacks.count("own_work") <= stacks.count(f"{script}.*own_work") + sum(gaps().values())


def test_an_unknown_version_gets_native_stacks_and_a_note():
    program = Path(SYSTEM).read_bytes()
    version = sys.hexversion.to_bytes(8, "little")
    Path("python3").write_bytes(program.replace(version, version[:2] + b"\x63" + version[3:]))
    Path("python3").chmod(0o755)
    stacks = record_stacks("user", "./python3", "-S", ALTERNATE, 0.4)
    assert stacks.share("_PyEval_EvalFrameDefault", of="crc32") >= 0.99
    assert not stacks.count("<module>") and "does not know" in stacks.summary
    assert stacks.count("_PyEval_EvalFrameDefault") <= sum(gaps().values()) <= stacks.count()


def test_they_can_be_turned_off(unwinder):
    stacks = record_stacks(unwinder, SYSTEM, "-c", "print(open('/proc/self/status').read())\n"
                           "sum(range(10**7))", options=["--no-script-frames"])
    assert "TracerPid:\t0" in stacks.output
    assert stacks.count("_PyEval") and not stacks.count("<module>") and not gaps()


@pytest.mark.parametrize("jit", ["on", "off"])
@pytest.mark.parametrize("fork", ["system", "luajit2"])
def test_luajit(fork, jit, unwinder):
    program = need_tool("luajit") if fork == "system" else in_env(fork, "luajit")
    stacks = record_stacks(unwinder, program, shutil.copy(LUA, "s.lua"), 0.8, jit,
                           options=["-F", 6000])
    assert stacks.share("") >= 0.97
    assert sum(gaps().values()) <= 0.12 * stacks.count()
    stacks = Stacks("--frames", "mixed")
    main = r";@s\.lua:0;@s\.lua:32;"
    trace = r";TRACE \[\d+\] started at @s\.lua:8" * (jit == "on")
    assert stacks.share(rf"{main}@s\.lua:25;@s\.lua:6{trace}", of=r"lua:6\b") >= 0.98
    assert stacks.wrong(rf"{main}@s\.lua:12;(TRACE[^;]*;)?_*erf", of=r"@s.*erf\b") == []
    assert stacks.wrong(rf"{main}@s\.lua:18;@s\.lua:21", of=r";@s\.lua:21") == []
    assert stacks.count("@s.*erf") and stacks.count(r";@s\.lua:21")
    assert caller_lines(r"@s\.lua:25", r"@s\.lua:6") == {"s.lua:27"}


@pytest.mark.parametrize("fork", ["system", "luajit2"])
def test_a_callback_through_the_ffi(fork, unwinder):
    program = need_tool("luajit") if fork == "system" else in_env(fork, "luajit")
    stacks = record_stacks(unwinder, program, shutil.copy(WORKLOADS / "callback.lua", "c.lua"), 0.4)
    traced = Stacks(*since(r"@c\.lua:5"))
    assert traced.count(r";@c\.lua:5") > max(ENOUGH, 0.5 * traced.count())
    assert stacks.wrong(r";@c\.lua:0;@c\.lua:11;[^@]*qsort[^@]*;@c\.lua:5", of=r";@c\.lua:5") == []
    assert stacks.wrong(r";@c\.lua:11;.*qsort", of=r"qsort.*@c|@c.*qsort") == []
