import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import NOBODY_OPTIONS, PERF_SF, lacking, need_root, run  # noqa: E402
from recordings import own_cgroup, service  # noqa: E402


def pytest_collection_modifyitems(config, items):
    """Some tests change the kernel's settings or record the whole machine. Never on a real one."""
    if not (os.environ.get("PERF_SF_GUEST") or config.option.collectonly):
        config.hook.pytest_deselected(
            items=[item for item in items if item.get_closest_marker("guest_only")])
        items[:] = [item for item in items if not item.get_closest_marker("guest_only")]


def holds_ccache(folder):
    return os.path.basename(os.path.realpath(os.path.join(folder, "g++"))) == "ccache"


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keeps tests out of the user's build-id cache, and away from debuginfod servers."""
    home = tmp_path_factory.mktemp("home")
    os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    os.environ["HOME"] = str(home)
    os.environ["PERF_CONFIG_NOSYSTEM"] = "1"
    # Tests profile compilers, and a compiler that answers from a cache gives almost no samples.
    os.environ["PATH"] = os.pathsep.join(
        folder for folder in os.environ["PATH"].split(os.pathsep) if not holds_ccache(folder))
    for name in ("DEBUGINFOD_URLS", "PERF_BUILDID_DIR", "XDG_CACHE_HOME", "PAGER", "PERF_CONFIG",
                 "LD_PRELOAD", "ASAN_OPTIONS"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def interruptible_children():
    """A shell starts a background job with SIGINT ignored, and children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Each test runs in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A build-id cache that no other test has filled."""
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(params=["user", "bpf"])
def unwinder(request):
    if request.param == "bpf":
        need_root()
    return request.param


@pytest.fixture
def cgroup():
    with own_cgroup() as folder:
        yield folder


@pytest.fixture
def as_nobody():
    """Runs a copy of perf-sf as an ordinary user, in a folder that is open to it."""
    need_root()
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        lacking("needs kernel.perf_event_paranoid=2")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(PERF_SF, folder)
        shutil.copy(service(), folder)
        os.chmod(folder, 0o777)
        os.chdir(folder)
        yield lambda *words, command="record": run(
            "./perf-sf", command, *words, **NOBODY_OPTIONS,
            env={**os.environ, "HOME": folder}, check=False)
