"""Names in recordings: only ever those of the code that ran, wherever its files have gone."""
import os
import re
import shutil
import tempfile
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import perfdata
from harness import NOBODY, need_root, perf, perf_sf, run
from names import build, build_id, hottest, install, leaves, perf_record, record

pytestmark = pytest.mark.usefixtures("cache")


def until_cached(program):
    """A shell command that waits for the recorder, which cannot read a file that has gone."""
    name = build_id(program)
    return f"until [ -e cache/.build-id/{name[:2]}/{name[2:]}/elf ]; do sleep 0.01; done"


def assert_shown_by_address():
    names, warnings = leaves()
    assert not {"hot", "other"} & set(names) and "[unknown]" in names
    assert len(re.findall(r"/spin is not the build that was recorded", warnings)) == 1


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_the_cache_keeps_the_recorded_build(ids, cache):
    install(build(f"-Wl,--build-id={ids}"))
    record("./spin")
    shutil.copy(build(f"-Wl,--build-id={ids}", "-DHOT=other"), "spin")
    assert hottest() == "hot"
    os.unlink("spin")
    assert hottest() == "hot"


@pytest.mark.parametrize("ids", ["sha1", "none"])
@pytest.mark.parametrize("replace", [install, partial(shutil.copy, dst="spin")])
def test_a_rebuilt_program_never_lends_its_names(ids, replace, cache):
    install(build(f"-Wl,--build-id={ids}"))
    record("./spin", options=["-N"])
    assert not cache.exists() and hottest() == "hot"
    time.sleep(0.02)
    replace(build(f"-Wl,--build-id={ids}", "-DHOT=other"))
    assert_shown_by_address()


def test_a_program_rebuilt_during_the_recording_keeps_both_builds_apart():
    install(build())
    other = build("-DHOT=other")
    record("sh", "-c", f"./spin; {until_cached(build())}; rm spin; "
           f"cp {other} spin; ./spin; {until_cached(other)}; rm spin")
    names = [name for name in leaves()[0] if name in ("hot", "other")]
    assert names == sorted(names) and names[0] == "hot" and names[-1] == "other"


def test_perfs_header_may_describe_a_build_that_never_ran():
    install(build())
    perf_record("sh", "-c", f"./spin; cp {build('-DHOT=other')} new; mv new spin")
    assert_shown_by_address()


def test_perf_and_perf_sf_read_each_others_cache(cache):
    install(build())
    perf_record("./spin")
    os.unlink("spin")
    assert hottest() == "hot"

    install(build("-DHOT=other"))
    record("./spin")
    os.unlink("spin")
    assert " other" in perf("--buildid-dir", cache, "script", "-G", "-F", "ip,sym").stdout


def test_a_process_in_another_mount_namespace_has_its_own_files():
    need_root()
    install(build("-DHOT=other"))
    inside = build("await-input.c")
    record("unshare", "-m", "sh", "-ec",
           f"mount --bind {inside} spin; {until_cached(inside)} | ./spin")
    names, warnings = leaves()
    assert "hot" in names and "other" not in names and not warnings


def test_a_program_under_tmp_perf_is_no_jit_map():
    with tempfile.TemporaryDirectory(prefix="perf-", dir="/tmp") as directory:
        install(build(), f"{directory}/spin")
        record(f"{directory}/spin", options=["-N"])
        assert hottest() == "hot"


def test_symfs():
    install(build())
    record("./spin", options=["-N"])
    os.renames("spin", f"root{Path.cwd()}/spin")
    assert (hottest(), hottest("--symfs", "root")) == ("[unknown]", "hot")


def test_root_does_not_use_another_users_cache(cache):
    need_root()
    install(build())
    record("./spin")
    os.chown(cache, NOBODY, NOBODY)
    install(build("-DHOT=other"))
    assert "belongs to another user" in leaves()[1] and hottest() == "[unknown]"
    assert hottest("-f") == "hot"
    assert "belongs to another user" in record("./spin").stderr
    assert not list(cache.glob(f"**/{build_id('spin')}"))


def test_root_writes_no_cache_through_another_users_home():
    need_root()
    for directory in ("home", "target"):
        os.mkdir(directory)
    os.symlink("../target", "home/.debug")
    os.chown("home", NOBODY, NOBODY)
    result = record(build(), env={**os.environ, "PERF_BUILDID_DIR": "home/.debug"})
    assert "belongs to another user" in result.stderr and not os.listdir("target")


def test_a_program_of_holes_is_neither_read_nor_copied(cache):
    install(build("-Wl,--build-id=none"))
    os.truncate("spin", 1 << 29)
    assert "spin is not read, because it is large and almost all holes" in record("./spin").stderr
    assert not list(cache.glob("**/spin"))


@pytest.mark.parametrize("link", ["ok-spin.debug", "./_spin.debug"])
def test_a_debug_link_holds_no_directory(link):
    run("objcopy", "--only-keep-debug", build(), "xx-spin.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=xx-spin.debug", build(), "spin")
    Path("spin").write_bytes(Path("spin").read_bytes().replace(b"xx-spin.debug", link.encode()))
    os.rename("xx-spin.debug", link)
    record("./spin")
    assert ("hot" in leaves()[0]) == ("/" not in link)


def test_paths_in_a_recording_never_block():
    os.mkfifo("fifo")
    os.mkfifo("jit-7.dump")
    recording = perfdata.Recording()
    paths = [Path("fifo").absolute(), Path("jit-7.dump").absolute(), "/dev/tty", "/", "//anon"]
    for number, path in enumerate(paths, 1):
        recording.mmap(number, 7, number << 20, 4096, path)
        recording.sample(10 + number, 7, [number << 20])
    recording.save()
    assert leaves()[0] == ["[unknown]"] * len(paths)
    perf_sf("archive", timeout=10)


class Server(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_error(self, *_):
        pass


@pytest.fixture
def debuginfod(tmp_path):
    server = HTTPServer(("127.0.0.1", 0), partial(Server, directory=tmp_path / "served"))
    server.requests = []
    server.environment = {**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                          "DEBUGINFOD_CACHE_PATH": str(tmp_path / "fetched"), "no_proxy": "*"}
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def test_debuginfod_is_asked_only_for_what_is_missing(debuginfod):
    served = f"/buildid/{build_id(build())}"
    Path(f"served{served}").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", build(), f"served{served}/debuginfo")
    run("strip", build(), "-o", "spin")
    record("./spin", options=["-N"], env=debuginfod.environment)
    assert hottest() != "hot" and not debuginfod.requests

    def script():
        return perf_sf("script", "-F", "ip,sym", env=debuginfod.environment).stdout

    assert " hot\n" in script() and " stir (inlined)\n" in script()
    assert debuginfod.requests == [f"{served}/debuginfo"]
    os.rename("spin", f"served{served}/executable")
    assert " hot\n" in script()
    assert debuginfod.requests[1:] == [f"{served}/executable"]
