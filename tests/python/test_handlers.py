"""perf-sf script -s: perf's interface for Python handlers."""
import ast
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import perfdata
from harness import BUILD, CONDA, PERF_SF, ROOT, lacking, perf, perf_sf, run, shared
from scripting import assert_same_as_perf, both, perfs_script, spinning, write_script

DUMP = """
    def process_event(sample):
        # Left out: what perf fills in wrongly, or by the size of its own structures.
        for key in "attr", "uregs":
            del sample[key]
        del sample["sample"]["values"]
        names = [frame.get("sym", {}).get("name") for frame in sample["callchain"]]
        if "main" in names:
            del sample["callchain"][names.index("main") + 1:]
        print(sample)

    def throttle(*arguments):
        print("throttle", arguments)

    def context_switch(*arguments):
        print("switch", arguments)
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("handlers") / "perf.data"
    perf("record", "-N", "-o", path, "-e", "cpu-clock:u", "-F", 3000, "--switch-events",
         "--call-graph", "dwarf,2048", "--", spinning())
    return path


def handle(recording, text, *arguments, **options):
    return perf_sf("script", "-i", recording, "-s", write_script(text), *arguments, **options)


@pytest.mark.parametrize("options", ["", "--no-inline", "-G"])
def test_the_dictionary_is_perfs(recording, options):
    assert_same_as_perf(recording, "-S", "spin", *options.split(), "-s", write_script(DUMP))


@pytest.mark.parametrize("name", ["lbr-4.14", "mem-weight-5.17", "lost-samples-4.4", "remmap-3.4"])
def test_the_dictionary_for_recordings_from_elsewhere(name):
    assert_same_as_perf(shared(f"data/perf-data/{name}.data"), "-s", write_script(DUMP))


def test_throttling():
    script = write_script("def throttle(*arguments): print(arguments)\nunthrottle = throttle")
    assert_same_as_perf(shared("data/perf-data/lbr-large-4.13.data"), "-s", script)


def test_counter_values():
    script = write_script("def process_event(sample): print(sample['sample']['values'])")
    path = shared("data/perf-data/group-read-formatlost-6.6.data")
    rows = perf_sf("script", "-f", "-i", path, "-s", script).stdout.splitlines()
    assert ast.literal_eval(rows[0])[0][1] == 6463
    assert {tuple(map(len, ast.literal_eval(row))) for row in rows} == {(3, 3)}


def test_the_context_of_a_sample(recording):
    assert_same_as_perf(recording, "-S", "spin", "-s", write_script("""
        from perf_trace_context import *

        def process_event(sample):
            context = perf_script_context
            print(perf_sample_insn(context), perf_sample_srcline(context),
                  perf_sample_srccode(context))
    """))


def test_a_context_outside_a_handler_raises(recording):
    result = handle(recording, """
        import perf_trace_context as module
        for context in module.perf_script_context, None:
            try:
                module.common_pc(context)
            except (RuntimeError, ValueError) as error:
                print(type(error).__name__)
    """)
    assert result.stdout.split() == ["RuntimeError", "ValueError"]


def test_stackcollapse_runs_unchanged():
    assert_same_as_perf(shared("data/perf-data/callchain-3.8.data"), "-s",
                        perfs_script("stackcollapse.py"), "--", "--include-pid", "--kernel")


def test_the_helper_modules_answer_as_perfs_do(recording):
    script = write_script("""
        import os, sys
        sys.path.append(os.environ["PERF_EXEC_PATH"] +
                        "/scripts/python/Perf-Trace-Util/lib/Perf/Trace")
        from Core import *
        from EventClass import *
        from Util import *

        print("START")
        statistics = {}
        for value in 4, 1, 9:
            add_stats(statistics, "key", value)
        print(statistics, avg(3, 2), nsecs(2, 5), nsecs_secs(10**9), "%s" % nsecs_str(10**9 + 7))
        print(strerror(-2), strerror(9999), FUTEX_CMD_MASK, [taskState(n) for n in (0, 2, 5)])
        print([trace_flag_str(value) for value in range(40)], EventHeaders(0, 1, 2, 3, "", []).ts())
        for size in 0, 144, 176:
            event = create_event("name", "comm", "dso", "symbol", bytes(range(size)))
            event.show()
            print(type(event).__name__, sorted(vars(event).items()), PerfEvent.event_num)
    """)
    ours, theirs = (text.split("START")[1] for text in both(recording, "-s", script))
    assert ours == theirs


@pytest.fixture(scope="module", params=["default", "3.12"])
def handle_in_each_python(request, recording, tmp_path_factory):
    """A function that runs a script, under the usual Python and under a newer one."""
    program, env = PERF_SF, None
    if request.param != "default":
        program = build_host(CONDA / f"bin/python{request.param}", tmp_path_factory.mktemp("host"))
        version = Path(program).with_name("version.py")
        version.write_text("import sys; print(sys.version)")
        # This release never frees its interned strings.
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        assert run(program, "script", "-i", recording, "-s", version,
                   env=env).stdout.startswith("3.12")
    return lambda text: run(program, "script", "-i", recording, "-s", write_script(text), env=env)


def build_host(python, folder):
    """Returns a copy of the program whose handler host is built for `python`."""
    if not python.exists():
        lacking(f"{python.name} is not installed")
    host = folder / "python/script-host.so"
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith("MAKE") and name != "LD_PRELOAD"}
    run("make", "-C", ROOT, f"O={os.path.relpath(BUILD, ROOT)}", f"PYTHON={python}",
        f"SANITIZE={os.environ.get('PERF_SF_SANITIZE', '')}", f"SCRIPT_HOST={host}", host,
        env=environment, timeout=600)
    return shutil.copy(PERF_SF, folder)


def test_frames_that_are_left_alone_are_not_made_again(handle_in_each_python):
    result = handle_in_each_python("""
        identities, count = {}, 0

        def process_event(sample):
            global count
            for frame in sample["callchain"]:
                if frame.get("sym", {}).get("name") == "main":
                    assert identities.setdefault(frame["ip"], id(frame)) == id(frame)
                    count += 1

        def trace_end():
            print(count - len(identities))
    """)
    assert int(result.stdout) > 10


def test_no_change_to_a_frame_reaches_a_later_sample(handle_in_each_python):
    script = """
        class Holder:
            pass

        def last_key(part):
            return list(part)[-1]

        CHANGES = [
            lambda part: part.update({last_key(part): "other"}),
            lambda part: part.update({key: 0 for key in part}),
            lambda part: part.update(renamed=part.pop(last_key(part))),
            lambda part: part.update({key: part.pop(key) for key in list(part)[:1]}),
            lambda part: part.update(dict.fromkeys(range(9))),
            lambda part: "sym" in part and part.update(sym=[part.pop("sym").clear()]),
            lambda part: "sym" in part and part.update(sym={**part["sym"], "name": ""}),
            lambda part: setattr(holder := Holder(), "__dict__", part) or setattr(holder, "a", 1),
            dict.popitem, dict.clear, len,
        ]
        count = 0

        def process_event(sample):
            global count
            print(sample["callchain"])
            if CHANGE:
                for frame in sample["callchain"]:
                    part = frame.get("sym", frame) if count % 2 else frame
                    CHANGES[count // 2 % len(CHANGES)](part)
                sample["callchain"].reverse()
            count += 1
    """
    changed, untouched = (handle_in_each_python(script.replace("CHANGE:", f"{change}:")).stdout
                          for change in (True, False))
    assert changed == untouched and changed.count("\n") > 22


def test_handlers_may_keep_and_change_what_they_get(handle_in_each_python):
    result = handle_in_each_python("""
        kept = []

        def process_event(sample):
            assert "mark" not in sample and "mark" not in sample["sample"]
            assert not sample["brstack"] and len(sample["sample"]["values"]) == 1
            sample["mark"] = sample["sample"]["mark"] = True
            sample["brstack"].append(1)
            sample["sample"]["values"].append(1)
            turn = len(kept) % 4
            kept.append([])
            for frame in sample["callchain"]:
                part = frame.get("sym", frame) if turn % 2 else frame
                assert "mark" not in frame and "mark" not in frame.get("sym", ())
                if turn < 2:
                    part["mark"] = True
                else:
                    kept[-1].append(part)

        def trace_end():
            parts = [part for chain in kept for part in chain]
            assert len({id(part) for part in parts}) == len(parts)
            assert not any("mark" in part for part in parts)
            print(len(parts))
    """)
    assert int(result.stdout) > 20


def test_handling_leaks_no_objects():
    result = handle(shared("data/perf-data/lbr-large-4.13.data"), """
        import gc
        counts = []

        def process_event(sample):
            if sample["sample"]["time"] % 100 == 0:
                counts.append(len(gc.get_objects()))

        def trace_end():
            print(len(counts), max(counts) - min(counts))
    """, "-f")
    measured, growth = map(int, result.stdout.split())
    assert measured > 10 and growth < 100


def test_arguments_and_surroundings(recording):
    Path("beside.py").write_text("VALUE = 5")
    result = handle(recording, """
        import beside, os, sqlite3, sys
        print(__name__, __file__, sys.argv, beside.VALUE, os.environ["PERF_EXEC_PATH"])
    """, "one", "--two")
    arguments = ["handlers.py", "one", "--two"]
    assert result.stdout == f"__main__ handlers.py {arguments} 5 {BUILD}/python\n"
    assert "no handler" in result.stderr


def test_a_script_as_editors_save_it(recording):
    text = "def trace_end():\n    print(ascii('é'))"
    for data in (text.replace("\n", "\r\n").encode("utf-8-sig"),
                 f"# coding: latin-1\n{text}".encode("latin-1")):
        Path("saved.py").write_bytes(data)
        assert perf_sf("script", "-i", recording, "-s", "python:saved.py").stdout == "'\\xe9'\n"


@pytest.mark.parametrize("text, complaint", [
    ("def process_event(sample):\n    1 / 0", 'line 2, in process_event'),
    ("def trace_begin():\n    1 / 0", "ZeroDivisionError"),
    ("def trace_end():\n    1 / 0", "ZeroDivisionError"),
    ("def process_event(): pass", "TypeError"), ("def (", "SyntaxError"),
    ("import sys\nsys.exit('my reason')", "my reason"),
    ("perf_db_export_mode = True\ndef sample_table(one): pass", "25 were given")])
def test_failures(recording, text, complaint):
    result = handle(recording, text, check=False)
    assert result.returncode == 1 and complaint in result.stderr


@pytest.mark.parametrize("status", [0, 7])
def test_exit(recording, status):
    result = handle(recording, f"""
        import sys
        def process_event(sample):
            print("once")
            sys.exit({status})
    """, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (status, "once\n", "")


def test_ctrl_c_reports_on_the_samples_so_far(recording):
    result = handle(recording, """
        import os, signal, time
        seen = []
        def process_event(sample):
            seen.append(sample)
            if len(seen) == 3:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(60)
        def trace_end():
            print(len(seen))
    """, check=False, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert (result.returncode, result.stdout, result.stderr) == (-signal.SIGINT, "3\n", "")


@pytest.mark.parametrize("size", [1, 100000])
def test_a_closed_pipe_ends_it_quietly(recording, size):
    script = write_script(f"open(0).read()\ndef process_event(_): print('x' * {size})")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [PERF_SF, "script", "-i", recording, "-G", "-s", script]
    with subprocess.Popen(command, **pipes) as child:
        child.stdout.close()
        child.stdin.close()
        assert (child.stderr.read(), child.wait()) == (b"", -signal.SIGPIPE)


def test_a_full_disk_is_an_error(recording):
    with open("/dev/full", "w") as full:
        result = handle(recording, "def trace_end(): print(1)", stdout=full, check=False)
    assert result.returncode == 1 and "No space" in result.stderr


def test_names_that_are_not_utf8():
    made_up = perfdata.Recording()
    made_up.comm(1, 7, b"caf\xe9")
    made_up.sample(2, 7, [0x1000])
    result = handle(made_up.save(), "def process_event(sample): print(sample['comm'])")
    assert result.stdout == "caf\\xe9\n"


def test_the_list_has_every_shipped_script():
    listed = re.findall(r"(?m)^  (\S+) +\w.*", perf_sf("script", "-l").stdout)
    assert listed == sorted(path.stem for path in ROOT.glob("scripts/python/*.py"))


def test_a_shipped_program_runs_by_name(recording):
    before, after = (perf_sf("script", *words).stdout for words in
                     (("-i", recording, "hot-lines"), ("report", "hot-lines", "-i", recording)))
    assert "spin-inlined.c" in before and before == after


def test_python_support_is_found_when_installed_and_is_optional(recording):
    Path("bin").mkdir()
    program = shutil.copy(PERF_SF, "bin")
    script = write_script("import Core; print(Core.__file__)")
    assert run(program, "script", "-i", recording).stdout
    result = run(program, "script", "-i", recording, "-s", script, check=False)
    assert result.returncode == 1 and "make install" in result.stderr
    Path("lib").mkdir()
    Path("lib/perf-sf").symlink_to(BUILD / "python")
    assert "/lib/perf-sf/" in run(program, "script", "-i", recording, "-s", script).stdout
