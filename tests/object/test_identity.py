"""A program without a build-id is known by its content, and the recorder lets go of old ones."""
import hashlib
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import DATA, PERF_SF, compiled, need_root, need_tool, perf, perf_sf, run
from recordings import stop, wait_until
from rotation import finished_files, recording

ROTATING = ("--unwinder", "user", "--switch-output")

pytestmark = pytest.mark.usefixtures("cache")


def build(name, ids="none", *flags):
    return compiled("gcc", "-O2", "-g", "-fno-builtin", f"-Wl,--build-id={ids}", f"-DHOT={name}",
                    *flags, "symbols-spin.c", name="spin")


def names(*options):
    """Which of the builds' functions were sampled, in the order of time."""
    text = perf_sf("script", "-G", "-F", "ip,sym", *options).stdout
    return list(dict.fromkeys(re.findall(r" (first|second)$", text, re.M)))


@pytest.mark.parametrize("copy", ["cp", "cp -p", "install"])
def test_each_rotated_file_names_the_build_that_ran(copy, cache):
    with recording(*ROTATING) as recorder:
        for name in ("first", "second"):
            recorder.run(f"{copy} {build(name)} spin && ./spin")
            recorder.rotate()
    os.unlink("spin")
    assert [names("-i", file) for file in finished_files()] == [["first"], ["second"], []]


def test_a_program_that_outlives_its_file_is_named_in_later_files():
    program = compiled("gcc", "-O2", "-Wl,--build-id=none", "generated-code.c", name="waits")
    shutil.copy(program, "spin")
    with recording(*ROTATING, "-e", "page-faults/period=1/u") as recorder:
        recorder.start("./spin touch=began await=go spin=50 touch=ended")
        wait_until(Path("began").exists)
        recorder.rotate()
        recorder.run(f"install {build('second')} spin && touch go")
        wait_until(Path("ended").exists)
    text = perf_sf("script", "-i", finished_files()[-1], "-F", "ip,sym,dso").stdout
    assert re.search(r" (spin|take|main) \(.*/spin\)", text) and " second " not in text


@pytest.mark.parametrize("output", ["perf.data", "pipe"])
def test_two_builds_at_one_path_in_one_recording(output, cache):
    os.mkfifo("pipe")
    reader = os.popen("cat pipe > perf.data" if output == "pipe" else "true")
    with recording("--unwinder", "user", output=output) as recorder:
        for count, name in enumerate(("first", "second"), 1):
            recorder.run(f"cp {build(name)} spin && ./spin")
            wait_until(lambda: len(list(cache.glob("**/spin/*/elf"))) == count)
    reader.close()
    assert names() == ["first", "second"]
    perf_sf("export", "--to", "perf", "-o", "again.data")
    assert names("-i", "again.data") == ["first", "second"]
    perf_sf("archive")
    shutil.rmtree(cache)
    assert names() == ["second"]
    os.unlink("spin")
    assert names("-i", "perf.data.tar") == ["first", "second"]


def test_the_digest_is_as_documented_and_perf_still_has_the_names():
    perf_sf("record", "-N", "-e", "cpu-clock:u", "--", shutil.copy(build("first"), "./spin"))
    digest = int(hashlib.sha1(Path("spin").read_bytes()).hexdigest()[:16], 16) | 1 << 63
    text = perf("script", "--show-mmap-events", "-F", "ip,sym").stdout
    assert re.search(rf" {digest}\]: r-xp .*/spin$", text, re.M) and " first\n" in text


@pytest.mark.parametrize("copy", ["cp", "cp -p"])
def test_a_late_recorder_does_not_take_the_next_build_for_the_one_that_ran(copy):
    with recording("--unwinder", "user", "--call-graph", "fp") as recorder:
        stop(recorder)
        recorder.run(f"{copy} {build('first')} spin && ./spin; {copy} {build('second')} spin")
        recorder.send_signal(signal.SIGCONT)
    assert names() == [] and "is not the build that was recorded" in perf_sf("script").stderr


@pytest.mark.parametrize("spoil", [": > spin", "rm spin; echo > spin"])
def test_a_build_that_is_gone_does_not_get_the_id_of_another_at_its_path(spoil, cache):
    with recording("--unwinder", "user", "--call-graph", "fp") as recorder:
        recorder.run(f"cp {build('first', 'sha1')} spin && ./spin")
        wait_until(lambda: list(cache.glob("**/spin/*/elf")))
        stop(recorder)
        recorder.run(f"cp {build('second')} spin && ./spin; {spoil}")
        recorder.send_signal(signal.SIGCONT)
    text = perf_sf("script", "-G", "-F", "pid,ip,sym").stdout
    assert len(set(re.findall(r"(\d+) .* first$", text, re.M))) == 1


@pytest.mark.parametrize("ids", ["none", "sha1"])
def test_a_program_overwritten_while_perf_records_lends_no_names(ids):
    shutil.copy(build("first", ids), "spin")
    perf("record", "-q", "-N", "--no-bpf-event", "-k", "mono", "-e", "cpu-clock:u",
         "-o", "perf.data", "--", "sh", "-c", f"./spin; cp {build('second', ids)} spin")
    assert names() == [] and "is not the build that was recorded" in perf_sf("script").stderr


def test_a_stored_recording_with_a_digest_and_a_listed_map_file():
    text = perf_sf("script", "-i", DATA / "archive-identities.tar", "-G", "-F", "ip,sym").stdout
    assert {"stored_name", "main"} <= set(text.split())


def held_files(pid):
    descriptors = run("ls", "-l", f"/proc/{pid}/fd", check=False).stdout
    return set(re.findall(r"/(job\d+[^/\s]*) \(deleted\)",
                          descriptors + Path(f"/proc/{pid}/maps").read_text()))


@pytest.mark.parametrize("unwinder", ["user", "bpf"])
def test_deleted_programs_are_let_go_and_keep_their_names(unwinder):
    if unwinder == "bpf":
        need_root()
    # A small file is read and not mapped. Code without tables makes BPF ask about instructions.
    flags = ("-static", "-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer", "-g0")
    with recording("--unwinder", unwinder) as recorder:
        for number, name in enumerate(("first", "second")):
            recorder.run(f"cp {build(name, 'sha1', *flags)} job{number} && ./job{number}")
            wait_until(lambda: f"/job{number}" in Path(f"/proc/{recorder.pid}/maps").read_text())
            stop(recorder)
            os.unlink(f"job{number}")
            held = held_files(recorder.pid)
            recorder.send_signal(signal.SIGCONT)
            assert held == {f"job{number}"}
            wait_until(lambda: not held_files(recorder.pid))
    assert names() == ["first", "second"]


def test_a_library_that_was_closed_and_deleted_is_let_go():
    shutil.copy(build("first", "sha1", "-shared", "-fPIC"), "job0.so")
    os.truncate("job0.so", 1 << 20)
    Path("load.py").write_text("""if True:
        import _ctypes, ctypes, os, time
        library = ctypes.CDLL("./job0.so")
        library.main()
        for step in ("close", "exit"):
            while not os.path.exists(step):
                time.sleep(0.01)
            if step == "close":
                _ctypes.dlclose(library._handle)""")
    with recording("--unwinder", "user") as recorder:
        recorder.start("python3 load.py")
        wait_until(lambda: "/job0.so" in Path(f"/proc/{recorder.pid}/maps").read_text())
        os.unlink("job0.so")
        Path("close").touch()
        wait_until(lambda: not held_files(recorder.pid))
        Path("exit").touch()
    assert names() == ["first"]


def test_a_run_that_is_killed_before_its_first_record_leaves_no_file():
    run(need_tool("strace"), "-o", "/dev/null", "-e", "inject=perf_event_open:signal=KILL",
        PERF_SF, "record", "--", "true", check=False)
    assert os.listdir() == []


def without_unnamed_files(*options):
    """Returns a command that records as on NFS, which has no O_TMPFILE."""
    return (need_tool("strace"), "-o", "/dev/null", "-P", Path.cwd(), "-P", Path.cwd() / "out",
            "-e", "inject=openat:error=EOPNOTSUPP:when=1", *options,
            PERF_SF, "record", "-N", "-e", "cpu-clock:u", "-o", Path.cwd() / "out", "--",
            build("first"))


def test_nor_does_it_where_every_file_needs_a_name():
    killed = run(*without_unnamed_files("-e", "inject=unlink,unlinkat:signal=KILL"), check=False)
    assert killed.returncode == -signal.SIGKILL and os.listdir() == []
    # The leak checker cannot run under strace.
    run(*without_unnamed_files(), env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    assert os.listdir() == ["out"] and names("-i", "out") == ["first"]
