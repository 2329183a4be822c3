"""An ordinary user under each of the kernel's settings, which tests may change only in a guest."""
import os
import re
import tempfile
from pathlib import Path

import pytest

from harness import AS_NOBODY, PERF_SF, run
from recordings import own_samples, running, service, under, wait_until

pytestmark = pytest.mark.guest_only
# Each use has its line in doctor, its options, and the highest level that permits it.
USES = [("own processes", ["-e", "cpu-clock:u"], 2), ("kernel time", ["-e", "cpu-clock:k"], 1),
        ("whole machine", ["-a"], 0)]


@pytest.fixture
def sysctl(monkeypatch):
    before = {}

    def change(name, value):
        path = Path("/proc/sys/kernel", name)
        before.setdefault(path, path.read_text())
        path.write_text(str(value))

    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("HOME", folder)
        yield change
    for path, value in before.items():
        path.write_text(value)


def as_nobody(*arguments, capability=None):
    granted = [f"--{kind}-caps=+{capability}" for kind in ("inh", "ambient") if capability]
    return run(*AS_NOBODY, *granted, PERF_SF, *arguments, check=False)


@pytest.mark.parametrize("level", [-1, 0, 1, 2, 3])
def test_doctor_and_record_agree_with_the_kernel_and_advise_the_least_change(sysctl, level):
    sysctl("perf_event_paranoid", level)
    verdicts = as_nobody("doctor").stdout
    for name, options, highest in USES:
        result = as_nobody("record", "-N", "-F", 99, *options, "true")
        assert (result.returncode == 0) == (level <= highest), result.stderr
        assert re.search(f"^{name} +{'yes' if level <= highest else 'no'} ", verdicts, re.M)
        if level > highest:
            advice = f"sysctl kernel.perf_event_paranoid={highest}\n"
            assert result.stderr.endswith(advice) and advice in verdicts


def test_a_refused_event_is_not_blamed_on_the_owner_of_the_process(sysctl):
    sysctl("perf_event_paranoid", 2)
    with running(*AS_NOBODY, service(), "spin", 600000) as target:
        wait_until(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "service\n")
        result = as_nobody("record", "-e", "cpu-clock:k", "-p", target.pid, "true")
    assert result.stderr.endswith("sysctl kernel.perf_event_paranoid=1\n")
    assert "another user" not in result.stderr


def test_the_capability_is_advised_only_where_it_helps(sysctl):
    for level, helps in [(2, True), (3, False)]:
        sysctl("perf_event_paranoid", level)
        result = as_nobody("record", "-N", "-F", 99, "-a", "true", capability="perfmon")
        assert (result.returncode == 0) == helps, result.stderr
        assert ("with CAP_PERFMON" in as_nobody("record", "-a", "true").stderr) == helps
        assert ("with CAP_PERFMON" in as_nobody("doctor").stdout.split("hardware")[0]) == helps


# Level 3 cannot be left again, and forbids nothing more to a user without CAP_SYS_PTRACE.
@pytest.mark.parametrize("scope", [1, 2])
def test_yama_does_not_stop_attaching(sysctl, scope):
    sysctl("yama/ptrace_scope", scope)
    with running(*AS_NOBODY, service(), "spin", 600000) as target:
        wait_until(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "service\n")
        # Here the kernel does refuse what Yama governs.
        assert run(*AS_NOBODY, "head", "-c0", f"/proc/{target.pid}/mem", check=False).returncode
        result = as_nobody("record", "-N", "-F", 499, "-p", target.pid, "sleep", 1)
    assert result.returncode == 0, result.stderr
    assert under("_start", under("compute", own_samples("-f")))


def test_hidden_kernel_addresses_give_no_wrong_name(sysctl):
    sysctl("perf_event_paranoid", 1)
    sysctl("kptr_restrict", 2)
    as_nobody("record", "-F", 99, "-e", "cpu-clock:k", "dd", "if=/dev/urandom", "of=/dev/null",
              "bs=1M", "count=20")
    assert set(as_nobody("script", "-G", "-F", "sym,ip").stdout.split()[1::2]) == {"[unknown]"}
    assert re.search("^kernel symbols +no ", as_nobody("doctor").stdout, re.M)
