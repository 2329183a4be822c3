"""A map file or a jitdump names the code of one process, in one namespace, for one exec.

The workload renames its thread to what its code should be called.
"""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PERF_SF, compiled, need_root, need_tool, perf_sf, python, run
from recordings import wait_until
from rotation import finished_files, recording

UNKNOWN = "[unknown]"
OURS = "./tool record -e cpu-clock:u --unwinder user --call-graph fp"
PERFS = "perf record -q -N -o perf.data --no-bpf-event -e cpu-clock:u"


@pytest.fixture(autouse=True)
def programs(cache):
    shutil.copy(compiled("gcc", "-O2", "generated-code.c", name="jit"), "jit")
    shutil.copy(PERF_SF, "tool")


@pytest.fixture
def pids():
    """The test adds the pids whose map files are in the real /tmp."""
    added = []
    yield added
    for pid in added:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def isolated(script):
    """Each call has new pids, which therefore repeat, and the working directory as its /tmp."""
    need_root()
    need_tool("perf")
    return run("unshare", "-pf", "--mount-proc", "sh", "-ec",
               f"mount --bind . /tmp; cd /tmp; {script}",
               env={**os.environ, "PERF_BUILDID_DIR": "/tmp/cache"})


def pairs(text):
    return set(re.findall(r"^ *(\S+) +20000000. (\S+)$", text, re.M))


def named(*options):
    return pairs(perf_sf("script", "-G", "-F", "comm,ip,sym", *options).stdout)


def named_inside(*options):
    result = isolated(f"./tool script -G -F comm,ip,sym {' '.join(options)}")
    return pairs(result.stdout), result.stderr


def as_pid_100(steps, recorded=True):
    """Until its file appears, the recorder may start a thread, which could take the pid."""
    wait = "until [ -e perf.data ]; do :; done; " if recorded else ""
    return f"sh -c '{wait}echo 99 > /proc/sys/kernel/ns_last_pid; ./jit {steps}; :'"


@pytest.mark.parametrize("recorder", [OURS, f"{OURS} -N", PERFS, f"{PERFS} -k mono"])
def test_a_map_from_an_earlier_process_is_refused_and_reported(recorder):
    isolated(as_pid_100("map=earlier", recorded=False))
    os.utime("perf-100.map", (os.path.getmtime("perf-100.map") - 3,) * 2)
    complaint = isolated(f"{recorder} -- {as_pid_100('spin=50')}").stderr
    assert recorder.startswith("perf ") or "/tmp/perf-100.map is older than" in complaint
    names, warnings = named_inside()
    assert names == {("jit", UNKNOWN)} and "names no code of process 100" in warnings
    assert named_inside("-f")[0] == {("jit", "earlier")}


@pytest.mark.parametrize("kind", ["map", "dump"])
@pytest.mark.parametrize("recorder", [f"{OURS} -N", PERFS])
def test_a_file_from_a_later_process_is_refused_and_reported(recorder, kind):
    isolated(f"{recorder} -- {as_pid_100(f'{kind}=own spin=50')}")
    assert named_inside() == ({("jit", "own")}, "")
    isolated(as_pid_100(f"spin=50 {kind}=later"))
    names, warnings = named_inside()
    assert names == {("jit", UNKNOWN)} and "after the process had ended" in warnings


def test_the_recorder_follows_no_link_to_a_map(cache):
    os.symlink("private", "perf-100.map")
    complaint = isolated(f"{OURS} -- {as_pid_100('map=secret spin=50')}").stderr
    assert "secret" in Path("private").read_text()
    assert "/tmp/perf-100.map is a symbolic link" in complaint
    assert not list(cache.rglob("jit*"))


@pytest.mark.parametrize("owner, expected", [(65534, "own"), (65533, UNKNOWN)])
def test_root_uses_the_map_of_the_user_that_a_process_runs_as(owner, expected):
    need_root()
    os.chmod(".", 0o755)
    Path("perf-100.map").touch()
    os.chmod("perf-100.map", 0o666)
    os.chown("perf-100.map", owner, 0)
    command = as_pid_100("touch=began map=own spin=50 await=seen").replace(
        "./jit", "setpriv --reuid=65534 ./jit")
    # The loop waits at the FIFO, or one of its commands could take the pid.
    isolated("mkfifo -m 666 began; (: <began; until grep -rqs own cache --include jitmap || "
             "grep -qs 'another user' said; do sleep 0.02; done; touch seen) & "
             f"{OURS} -- {command} 2>said")
    assert named_inside()[0] == {("jit", expected)}


def test_a_map_of_holes_is_not_copied(cache):
    with open("perf-100.map", "wb") as holes:
        holes.truncate(1 << 29)
    complaint = isolated(f"{OURS} -- {as_pid_100('append=own spin=50')}").stderr
    assert "perf-100.map is not read, because it is large and almost all holes" in complaint
    assert not list(cache.rglob("jit*"))


def once_cached(name):
    """Makes a file with this name once the recorder has copied a JIT file that holds it."""
    return f"(until grep -rqs {name} cache --include 'jit*'; do sleep 0.02; done; touch {name}) &"


@pytest.mark.parametrize("second, expected", [
    ("", UNKNOWN), ("map=two", "two"), ("append=two", "two"), ("other=two", UNKNOWN)])
@pytest.mark.parametrize("how", ["exec", "reuse"])
def test_each_program_with_one_pid_has_its_own_map(how, second, expected):
    first, second = "comm=one map=one spin=50 await=one", f"comm=two {second} spin=50"
    command = as_pid_100(f"{first} exec {second}") if how == "exec" else \
        f'sh -c "{as_pid_100(first)}; {as_pid_100(second)}"'
    isolated(f"{once_cached('one')} {OURS} -- {command}")
    # Lines that were appended after the recorder's last look may be the first program's.
    names = named_inside()[0]
    assert names - {("one", UNKNOWN)} == {("one", "one"), ("two", expected)}
    isolated("./tool archive")
    assert named("-i", "perf.data.tar", "--buildid-dir", "none") == names


def test_each_exec_has_its_own_jitdump():
    steps = "comm=one dump=one spin=50 await=one exec comm=two dump=two spin=50"
    isolated(f"{once_cached('one')} {OURS} -- ./jit {steps}")
    assert named_inside()[0] == {("one", "one"), ("two", "two")}


@pytest.mark.parametrize("second", ["", "map=two"])
def test_perfs_recording_of_an_exec_has_no_wrong_name(second):
    isolated(f"{PERFS} -- ./jit comm=one map=one spin=50 exec comm=two {second} spin=50")
    names, warnings = named_inside()
    assert {comm for comm, _ in names} == {"one", "two"} and "names no code" in warnings
    assert all(name in (comm, UNKNOWN) for comm, name in names)


@pytest.mark.parametrize("recorder", [OURS, PERFS])
def test_a_forked_child_inherits_names_and_overrides_them(recorder):
    children = "fork spin=50 exit fork comm=child map=child spin=50 exit"
    isolated(f"{recorder} -- ./jit comm=parent map=parent {children} spin=50")
    assert named_inside() == ({("parent", "parent"), ("child", "child")}, "")


def test_hundreds_of_containers_that_have_ended_keep_their_own_names():
    need_root()
    count = 150
    Path("container").write_text("mount -t tmpfs none /tmp; exec ./jit comm=$1 map=$1 spin=3 "
                                 "touch=ran-$1 await=stop")
    with recording("--unwinder", "user", "--call-graph", "fp") as recorder:
        def held():
            listing = run("ls", "-l", f"/proc/{recorder.pid}/fd", check=False).stdout
            # In a chroot, a folder of another namespace is shown with its path from outside.
            return len(re.findall(r"-> (/|.*/tmp)$", listing, re.M))

        for number in range(count):
            recorder.start(f"unshare -mpf sh container c{number}")
        try:
            wait_until(lambda: held() == len(list(Path().glob("ran-*"))) == count)
        finally:
            Path("stop").touch()
        wait_until(lambda: not held())
    names = named()
    assert len(names) > 135 and all(comm == name for comm, name in names)


def test_containers_that_share_a_map_file_get_no_names():
    one = "unshare -pf ./jit comm=one map=one touch=one await=two spin=50 await=seen"
    two = "unshare -pf ./jit await=one comm=two map=two touch=two spin=50 await=seen"
    isolated("(until grep -qs 'another pid namespace' said; do sleep 0.02; done; touch seen) & "
             f"{OURS} -- sh -c '{one} & {two}; wait' 2>said")
    assert named_inside()[0] == {("one", UNKNOWN), ("two", UNKNOWN)}


def test_a_map_that_is_written_after_the_recording_names_a_process_that_still_runs(pids):
    with recording("--unwinder", "user") as recorder:
        pids.append(recorder.start("./jit spin=50 touch=ran await=go map=late touch=written "
                                   "await=stop >/dev/null"))
        wait_until(Path("ran").exists)
    try:
        Path("go").touch()
        wait_until(Path("written").exists)
        assert named() == {("jit", "late")}
    finally:
        Path("stop").touch()


def test_rotation_stores_a_growing_map_once_and_gives_each_file_its_part(cache, pids):
    steps = " ".join(f"comm=n{n} pad=9000 append=n{n} spin=50 touch=ran{n} await=go{n}"
                     for n in range(4))
    with recording("--unwinder", "user", "--switch-output") as recorder:
        pids.append(recorder.start(f"./jit {steps}"))
        for number in range(4):
            wait_until(Path(f"ran{number}").exists)
            recorder.rotate()
            Path(f"go{number}").touch()
    original = Path(f"/tmp/perf-{pids[0]}.map")
    copy, = cache.glob("tmp/perf-*.map/*/jitmap")
    assert copy.read_bytes() == original.read_bytes()
    original.unlink()
    assert [named("-i", file) for file in finished_files()[:4]] == \
        [{(f"n{n}", f"n{n}")} for n in range(4)]


def test_a_jitdump_that_is_flushed_after_a_rotation_names_the_earlier_file():
    with recording("--unwinder", "user", "--switch-output") as recorder:
        recorder.start("./jit buffer=late spin=50 touch=ran await=go flush spin=50 touch=done")
        wait_until(Path("ran").exists)
        recorder.rotate()
        Path("go").touch()
        wait_until(Path("done").exists)
    next(Path().glob("jit-*.dump")).unlink()
    assert named("-i", finished_files()[0]) == {("jit", "late")}


def test_a_report_says_that_a_map_lacks_some_code():
    isolated(f"{OURS} -- ./jit other=elsewhere spin=50")
    report = isolated("./tool report --stdio").stdout
    assert re.search(r"No symbols for part of \[JIT\] tid \d+ \(\S+ self\): the runtime", report)


def test_a_pipe_and_a_pickle_find_the_stored_files(cache):
    run("sh", "-c", f"{OURS} -o - -- ./jit dump=stored spin=50 > perf.data")
    next(Path().glob("jit-*.dump")).unlink()
    assert named() == {("jit", "stored")}
    python("-c", """if True:
        import pickle, perfsf
        profile = perfsf.load("perf.data")
        profile.export("direct", "callgrind")
        pickle.loads(pickle.dumps(profile)).export("pickled", "callgrind")""")
    assert "stored" in Path("pickled").read_text() == Path("direct").read_text()


def test_a_reused_address_has_the_name_of_its_time():
    steps = "comm=one map=one spin=50 await=one comm=two append=two spin=50"
    isolated(f"{once_cached('one')} {OURS} -- ./jit {steps}")
    isolated("./tool archive")
    assert named_inside()[0] == {("one", "one"), ("two", "two")} == \
        named("-i", "perf.data.tar", "--buildid-dir", "none")
