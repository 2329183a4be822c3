"""What tests and benchmarks share: paths, running programs, and building workloads."""
import fcntl
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]
BUILD = Path(os.environ.get("PERF_SF_BUILD", ROOT / "build"))
PERF_SF = BUILD / "perf-sf"
WORKLOADS = ROOT / "tests/workloads"
DATA = ROOT / "tests/data"
SHARED = ROOT.parent / "shared"
CONDA = ROOT / "build/conda"
NPM = ROOT / "build/npm/node_modules"
SANITIZED = bool(os.environ.get("PERF_SF_SANITIZE"))
NOBODY = 65534
# An ordinary user, as a prefix of a command and as options of run().
AS_NOBODY = "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"
NOBODY_OPTIONS = dict(user=NOBODY, group=NOBODY, extra_groups=[])
IN_GUEST = bool(os.environ.get("PERF_SF_GUEST"))
# What this interpreter was started with, so that it can import a sanitized perfsf.
PRELOAD = {name: os.environ[name] for name in ("LD_PRELOAD", "ASAN_OPTIONS") if name in os.environ}
sys.path.insert(0, str(BUILD / "python"))


def run(*command, check=True, timeout=120, **options):
    """Runs a command and captures its output, as text unless text=False."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    if options.setdefault("text", True):
        options.setdefault("errors", "backslashreplace")
    result = subprocess.run([str(word) for word in command], timeout=timeout, **options)
    complaint = str(result.stderr)
    assert "Sanitizer" not in complaint and "runtime error:" not in complaint, complaint
    if check:
        assert result.returncode == 0, f"{command} exited {result.returncode}: {complaint}"
    return result


def perf_sf(*arguments, **options):
    return run(PERF_SF, *arguments, **options)


def perf(*arguments, **options):
    return run(need_tool("perf"), *arguments, **options)


def python(*arguments, **options):
    """Runs this interpreter, with the perfsf module within reach."""
    environment = {**os.environ, **PRELOAD, "PYTHONPATH": str(BUILD / "python")}
    return run(sys.executable, *arguments, env=environment, **options)


def refusal(*arguments, **options):
    """Runs perf-sf, which must fail with one line on standard error, and returns that line."""
    result = perf_sf(*arguments, check=False, **options)
    assert result.returncode > 0, result
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def lacking(reason):
    """Skips for a missing tool or privilege. CI has them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def need_tool(name):
    """The program's path. Tools that the set-up fetched come after the system's."""
    search = f"{os.environ['PATH']}:/usr/sbin:{CONDA}/bin:{NPM}/.bin"
    return shutil.which(name, path=search) or lacking(f"{name} is not installed")


def in_env(name, program):
    """A program in one of the prefixes that scripts/setup/needs/*.envs lists, or the system's."""
    path = ROOT / "build/envs" / name / "bin" / program
    if name == "system":
        return need_tool(program)
    return path if path.exists() else lacking(f"{name} is not installed")


def need_root():
    if os.geteuid() != 0:
        lacking("needs root")


def shared(path):
    """A file of other projects' data, which is kept beside the checkout."""
    if not (SHARED / path).exists():
        lacking(f"../shared/{path} is absent")
    return SHARED / path


def compile_on_host(compiler, words, output):
    """The host cannot see a guest's own files, so those are copied beside the output."""
    words = [shutil.copy(word, output.parent) if os.path.isfile(word) and
             not Path(word).absolute().is_relative_to(ROOT) else word for word in words]
    with open("/dev/compiler", "r+b", buffering=0) as port:
        port.write(json.dumps([compiler, *words, "-o", str(output)]).encode() + b"\n")
        status, complaint = json.loads(port.readline())
    assert status == 0, complaint


def compiled(compiler, *arguments, name):
    """The output of `compiler arguments -o name`, built once and kept in build/workloads.

    Arguments that name a file in tests/workloads stand for it. Do not modify the result.
    """
    words = [str(WORKLOADS / word if (WORKLOADS / word).is_file() else word) for word in arguments]
    digest = hashlib.sha256(repr([platform.machine(), compiler, words]).encode())
    for word in words:
        if os.path.isfile(word):
            digest.update(Path(word).read_bytes())
    output = ROOT / "build/workloads" / digest.hexdigest()[:16] / name
    output.parent.mkdir(parents=True, exist_ok=True)
    with open(output.parent / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if output.exists():
            return output
        if IN_GUEST:
            compile_on_host(compiler, words, output)
        else:
            run(need_tool(compiler), *words, "-o", output, timeout=300)
    return output
