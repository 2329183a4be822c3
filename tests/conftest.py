import os

import pytest

pytest.register_assert_rewrite("harness")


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


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Each test runs in an empty directory of its own."""
    monkeypatch.chdir(tmp_path)
