"""Short threads get their share, and samples that fall short of the CPU time are reported."""
import os
import re
import select
import shutil
from pathlib import Path

import pytest

from harness import compiled, perf_sf
from recordings import finish, milliseconds, record, recorder, running, samples, service, under

SMALL = ("-e", "cpu-clock", "--call-graph", "sframe,2048")


def short_lived():
    return compiled("gcc", "-O1", "-pthread", "short-lived.c", name="short-lived")


def shown(function):
    return milliseconds(under(function, samples())) / 1000


def coverage(text):
    match = re.search(r"samples cover (\d+)% of the CPU time", text)
    return int(match[1]) if match else None


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def check_shares(result):
    short, long = map(float, result.stdout.split())
    assert shown("short_work") == pytest.approx(short, rel=0.25)
    assert shown("long_work") == pytest.approx(long, rel=0.15)
    assert len({sample.period for sample in samples()}) == 1


@pytest.mark.parametrize("shape", ["threads 2000 300", "processes 800 700"])
def test_short_threads_and_processes_get_their_share(shape):
    check_shares(record(*SMALL, short_lived(), *shape.split()))


@pytest.mark.guest
def test_an_ordinary_user_gets_that_too(as_nobody):
    shutil.copy(short_lived(), ".")
    check_shares(as_nobody(*SMALL, "./short-lived", "threads", 2000, 300))


def test_missed_time_is_stored_and_reported():
    with running(short_lived(), "threads", 1000, 200) as target:
        with recorder(*SMALL, "-F", 500, "-p", target.pid) as process:
            worked = sum(map(float, target.communicate()[0].split()))
            said = finish(process)
    # The kernel also counts the time that starting the threads takes.
    assert 25 < coverage(said) <= milliseconds(samples()) / 10 / worked + 2
    assert coverage(perf_sf("report", "--stdio").stdout) == coverage(said)
    assert coverage(perf_sf("script").stderr) == coverage(said)
    assert re.search("cgroup with -G.* -F helps only as long as no samples are lost", said)


def test_missed_user_time_is_reported():
    said = record("-e", "cpu-clock:u", "-c", 2000000, "--call-graph", "no", short_lived(),
                  "threads", 1500, 300).stderr
    assert 35 < coverage(said) < 75


@pytest.mark.parametrize("arguments", [
    ("{service}", "family", 100), ("{service}", "spin", 3), ("-D", 100, "{service}", "spin", 300),
    ("--all-user", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=5000"),
    ("--all-user", "{service}", "forks", 100), ("--switch-output=100ms", "{service}", "spin", 300)])
def test_an_ordinary_run_raises_no_alarm(arguments):
    """If the host of a virtual machine takes a CPU away for long enough, the alarm is true."""
    words = [str(word).format(service=service()) for word in arguments]
    before = stolen_seconds()
    said = record(*SMALL, *words).stderr
    assert coverage(said) is None or stolen_seconds() - before >= 0.02, said


def test_the_idle_parent_ends_with_a_killed_recorder():
    with recorder(*SMALL, "cat") as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        ends = [os.pidfd_open(int(pid)) for pid in children]
    assert len(ends) == 2
    for end in ends:
        assert select.select([end], [], [], 30)[0]
        os.close(end)
