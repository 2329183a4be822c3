import os
import signal

import pytest

pytest.register_assert_rewrite("harness")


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
    # Tests profile compilers, and a compiler that answers from a cache gives almost no samples.
    os.environ["PATH"] = os.pathsep.join(
        folder for folder in os.environ["PATH"].split(os.pathsep) if not holds_ccache(folder))
    for name in ("DEBUGINFOD_URLS", "PERF_BUILDID_DIR", "XDG_CACHE_HOME", "PAGER",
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
