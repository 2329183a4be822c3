"""Records churn.py while rotating, checks every sample, and watches the recorder for growth.

Usage: run.py SECONDS [RECORD OPTION...]. Documentation/development.md has the requirements.
"""
import ctypes
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from threading import Thread

HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(HERE.parent / "support"))

from harness import PERF_SF, WORKLOADS, run  # noqa: E402
from recordings import stop, wait_until  # noqa: E402
from rotation import finished_files  # noqa: E402
from truth import OTHER, SCRIPT_OPTIONS, Checker  # noqa: E402

CLONE_NEWNS = 0x20000
ROTATION_SECONDS, KEPT_FILES, WARM_UP_SECONDS = 2, 3, 300
MEMORY_INTERVAL = 0.05
SAMPLES_A_SECOND = 10**6 / 1200
# Each item is a rotation: for how many seconds the recorder is stopped, and whether mappings flood.
STOPS = [(0, False)] * 4 + [(0.3, False)] + [(0, False)] * 4 + [(1, True)]
# A recorder that named nothing would give no wrong name, so each kind needs this share of names.
NAMED_SHARES = dict.fromkeys(
    ["build-id", "no-build-id", "compiled", "deleted", "dlopen", "threads", "container",
     "container-jit", "jit-map", "jitdump"], 0.8) | {
    "jit-map-reuse": 0.5, "jit-same-pid": 0.25, "jit-nameless": 0}
# A quantity is flat if it grows by no more than this share and this amount.
TOLERANCES = {"memory, MB": (0.05, 1), "mappings": (0.15, 10), "descriptors": (0, 8),
              "cache, MB": (0.1, 1), "cache, files": (0.2, 20)}


def enter_private_tmp(folder):
    """JIT maps must lie in /tmp. With a /tmp of its own, the test leaves none behind."""
    for path in PERF_SF, HERE / "churn.py", WORKLOADS / "soak.c", WORKLOADS / "soak-code.h":
        shutil.copy(path, folder)
    if ctypes.CDLL(None).unshare(CLONE_NEWNS):
        sys.exit("The soak test makes namespaces, so it must run as root.")
    run("mount", "--make-rprivate", "/")
    run("mount", "--bind", folder, "/tmp")
    os.chdir("/tmp")
    os.environ.update(HOME="/tmp", TMPDIR="/tmp", PERF_BUILDID_DIR="/tmp/cache", CCACHE_DISABLE="1")
    os.environ.pop("DEBUGINFOD_URLS", None)


def usage_of(pid):
    process = Path(f"/proc/{pid}")
    cache = run("find", "cache", "-printf", "%s\n", check=False).stdout.split()
    return {"mappings": len((process / "maps").read_text().splitlines()),
            "descriptors": len(os.listdir(process / "fd")),
            "cache, MB": sum(map(int, cache)) / 2**20, "cache, files": len(cache)}


def follow_memory(recorder, readings):
    """Records that wait take megabytes for moments, so one reading a rotation would be chance."""
    with suppress(OSError), open(f"/proc/{recorder.pid}/status", "rb", buffering=0) as status:
        while found := re.search(rb"RssAnon:\s*(\d+)", os.pread(status.fileno(), 1 << 16, 0)):
            readings.append((time.monotonic(), int(found[1]) / 1024))
            time.sleep(MEMORY_INTERVAL)


def stop_for(recorder, seconds, flood):
    stop(recorder)
    if flood:
        Path("flood").touch()
    time.sleep(seconds)
    Path("flood").unlink(missing_ok=True)
    recorder.send_signal(signal.SIGCONT)


def rotate(recorder):
    before = set(finished_files())
    recorder.send_signal(signal.SIGUSR2)
    wait_until(lambda: recorder.poll() is not None or
               set(finished_files()) - before and len(finished_files()) <= KEPT_FILES)


def check_file(checker, path):
    known = set(checker.examples)
    checker.check(run("./perf-sf", "script", *SCRIPT_OPTIONS, "-i", path).stdout)
    for kind in checker.examples.keys() - known:
        print(f"A wrong sample, in {checker.examples[kind]}", flush=True)


def watch(recorder, checker, seconds):
    """Checks each file just before it is deleted, when the cache has lost all that it may.

    Returns the readings of each quantity since the warm-up.
    """
    start, readings = time.monotonic(), {name: [] for name in TOLERANCES}
    Thread(target=follow_memory, args=(recorder, readings["memory, MB"]), daemon=True).start()
    for number, (pause, flood) in enumerate(itertools.cycle(STOPS), 1):
        began = time.monotonic()
        if began - start >= seconds or recorder.poll() is not None:
            break
        if pause:
            stop_for(recorder, pause, flood)
        if len(finished_files()) == KEPT_FILES:
            check_file(checker, finished_files()[0])
        time.sleep(max(0, began + ROTATION_SECONDS - time.monotonic()))
        if recorder.poll() is not None:
            break
        for name, value in usage_of(recorder.pid).items():
            readings[name].append((began, value))
        if number % 15 == 0:
            print(f"{time.monotonic() - start:5.0f} s: {checker.total('right'):,} right, "
                  f"{checker.total('wrong'):,} wrong;",
                  "; ".join(f"{name} {series[-1][1]:.0f}" for name, series in readings.items()),
                  flush=True)
        rotate(recorder)
    warm = start + min(WARM_UP_SECONDS, seconds / 3)
    return {name: [value for when, value in series if when >= warm]
            for name, series in readings.items()}


def record(checker, seconds, options):
    recorder = subprocess.Popen(
        ["./perf-sf", "record", "-e", "cpu-clock", "-F", "4000", "--switch-output=signal",
         f"--switch-max-files={KEPT_FILES}", *options, "--", sys.executable, "churn.py"],
        stdout=subprocess.PIPE, stderr=open("messages", "w"))
    try:
        recorder.stdout.readline()
        usages = watch(recorder, checker, seconds)
        # The recorder's last file will push this one out.
        checked = finished_files()[:1]
        for path in checked:
            check_file(checker, path)
    finally:
        Path("stop").touch()
        recorder.send_signal(signal.SIGCONT)
        status = recorder.wait(60)
    if status:
        sys.exit(f"{Path('messages').read_text()}The recorder ended with status {status}.")
    for path in finished_files():
        if path not in checked:
            check_file(checker, path)
    return usages


def name_rows(checker, seconds):
    for kind, share in NAMED_SHARES.items():
        right, unnamed, wrong = (checker.counts[kind][verdict]
                                 for verdict in ("right", "unnamed", "wrong"))
        yield (kind, f"{right:,} right, {unnamed:,} unnamed, {wrong:,} wrong",
               f"none wrong, {share:.0%} right",
               not wrong and right + unnamed > 0 and right >= share * (right + unnamed))
    others = checker.counts[OTHER]
    yield ("outside the logged code", f"{others.total():,}, {others['wrong']:,} with its names",
           "none with its names", not others["wrong"])
    wanted = round(SAMPLES_A_SECOND * seconds)
    yield ("all kinds", f"{checker.total('right'):,} right, {checker.total('wrong'):,} wrong",
           f"none wrong, {wanted:,} right",
           checker.total("right") >= wanted and not checker.total("wrong"))


def growth_rows(usages):
    for name, (share, amount) in TOLERANCES.items():
        third = len(usages[name]) // 3 or 1
        early, late = median(usages[name][:third]), median(usages[name][-third:])
        limit = early * (1 + share) + amount
        yield name, f"{early:.1f}, then {late:.1f}", f"at most {limit:.1f}", late <= limit


def main(seconds, options):
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        enter_private_tmp(folder)
        try:
            Path("log").touch()
            checker = Checker(open("log"))
            usages = record(checker, seconds, options)
        finally:
            os.chdir("/")
            run("umount", "--lazy", "/tmp")
    rows = [*name_rows(checker, seconds), *growth_rows(usages)]
    print("\n| Measure | Result | Required | |\n|---|---|---|---|")
    for *cells, met in rows:
        print("|", " | ".join(cells), "|", "met" if met else "MISSED", "|")
    return not all(met for *_, met in rows)


sys.exit(main(float(sys.argv[1]), sys.argv[2:]))
