"""record -a and -C, which tests may use only in a guest."""
import pytest

from harness import perf_sf
from recordings import own_samples, record, running, samples, service, under

pytestmark = pytest.mark.guest_only


@pytest.mark.parametrize("unwinder", ["user", "auto"])
def test_all_cpus_with_processes_old_and_new(unwinder):
    with running(service(), "spin", 600000) as old:
        record("-a", "-F", 99, "--unwinder", unwinder, service(), "spin", 200)
    computing = under("compute", own_samples())
    assert len({sample.pid for sample in computing} - {old.pid}) == 1
    assert old.pid in {sample.pid for sample in computing}
    assert under("_start", under("main", computing)) == computing


def test_an_idle_cpu_has_named_kernel_stacks():
    record("-a", "-F", 99, "sleep", 1)
    idle = [sample for sample in samples() if sample.pid == 0]
    assert under("do_idle", idle) and {sample.comm for sample in idle} == {"swapper"}
    assert ";do_idle;" in perf_sf("export", "--to", "folded", "-o", "-").stdout.replace("_[k]", "")


@pytest.mark.guest_only(smp=True)
def test_one_cpu_whatever_runs_on_it():
    with running("taskset", "-c", 0, service(), "spin", 600000) as first, \
            running("taskset", "-c", 1, service(), "spin", 600000) as second:
        record("-C", 1, "-F", 99, "sleep", 1)
    assert set(perf_sf("script", "-G", "-F", "cpu").stdout.split()) == {"[001]"}
    pids = {sample.pid for sample in under("compute", own_samples())}
    assert second.pid in pids and first.pid not in pids
