"""A recording without samples gives the likely reason, and so does a privileged program."""
import os
import re
import shutil

import pytest

from harness import lacking, perf_sf
from recordings import USER, record, running, service, wait_until

CLOCK = (*USER, "-e", "cpu-clock")


def reason(*arguments):
    return re.search(r"wrote 0 samples.*\n  no samples: (.*)", record(*arguments).stderr)[1]


@pytest.mark.parametrize("arguments, expected", [
    ((*CLOCK, "-D", "60s", "true"), "ended before the delay"),
    ((*CLOCK, "-F", 2, "-i", "sh", "-c", "/bin/true; :"), "leave out -i"),
    (("-e", "alignment-faults", "true"), "alignment-faults.* never occurred"),
    (("-e", "page-faults", "-c", 10**6, "true"), r"occurred \d+ times.*lower -c")])
def test_a_command(arguments, expected):
    assert re.search(expected, reason(*arguments))


def test_a_short_command():
    """One that works for under 10 ms counts as asleep if it has to wait for a CPU or the disk."""
    assert "too short for a sample every 500.0 ms: raise -F" in reason(*CLOCK, "-F", 2, service(),
                                                                       "spin", 20)


def test_a_running_process():
    with running("sh", "-c", "cat; :") as shell:
        print(file=shell.stdin, flush=True)
        shell.stdout.readline()
        wait_until(lambda: ") S " in open(f"/proc/{shell.pid}/stat").read())
        attach = (*CLOCK, "--duration", 0.05)
        assert "asleep" in reason(*attach, "-t", shell.pid)
        assert "other CPUs than 0" in reason(*attach, "-t", shell.pid, "-C", 0)
        assert "--tree" in reason(*attach, "-p", shell.pid)


@pytest.mark.parametrize("mode, before", [(0o4755, ()), (0o2755, ("env",)),
                                          (0o4755, ("sh", "-c", '"$@"; :', "sh"))])
def test_a_privileged_program_is_named(as_nobody, mode, before):
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        lacking("needs a temporary folder that is not mounted nosuid")
    os.chmod(shutil.copy("service", "special"), mode)
    # It lives for 1.2 s, since the recorder can learn its name only while it does.
    said = as_nobody("-F", 10, *before, "./special", "lock", 400).stderr
    assert re.search("special be sampled: it is setuid", said)
    assert "1 process was not sampled" in said and "no samples: the kernel stops" in said
    assert "1 process was not sampled" in perf_sf("script", "-f").stderr


def test_an_exec_by_a_second_thread_is_not_taken_for_that():
    script = ("import os, threading\n"
              f"threading.Thread(target=os.execl, args=('{service()}', 'x', 'spin', '50')).start()")
    assert "setuid" not in record(*CLOCK, "python3", "-c", script).stderr
