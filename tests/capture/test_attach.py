"""Attaching leaves nothing out in silence: not a thread, and not a child."""
import os
import re
import resource
import signal
from pathlib import Path

import pytest

from harness import PERF_SF, refusal, run
from recordings import (USER, finish, make_faults, record, recorder, running, samples, service,
                        under)

FAULTS = ("-e", "page-faults:u", "-c", 1, "--call-graph", "sframe,2048", *USER)


def test_every_thread_is_attached_to_or_the_limit_is_named():
    def attach(limit):
        return dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))

    script = ("import sys, threading\n"
              "go = threading.Event()\n"
              "def work(): go.wait(); b'x' * (64 << 16)\n"
              "for _ in range(30): threading.Thread(target=work).start()\n"
              "print(flush=True); input(); go.set()")
    with running("python3", "-c", script, env={**os.environ, "MALLOC_MMAP_THRESHOLD_": "65536"}) \
            as target:
        target.stdout.readline()
        threads = set(map(int, os.listdir(f"/proc/{target.pid}/task")))
        command = (*FAULTS, "-c", 64, "-m", "1M", "-p", target.pid)
        low = 40 + 12 * os.cpu_count()
        said = refusal("record", *command, **attach(low))
        needed = int(re.search(r"31 threads need (\d+) descriptors.*ulimit -Hn", said)[1])
        for limit in (*range(low + 1, low + 4), *range(needed - 20, needed)):
            assert "31 threads need" in refusal("record", *command, **attach(limit))
        with recorder(*command, **attach(needed)) as process:
            print(file=target.stdin, flush=True)
            finish(process)
    assert {sample.tid for sample in samples()} >= threads - {target.pid}


@pytest.fixture
def grandparent():
    """An idle shell, whose idle child has a child that works when asked."""
    with running("sh", "-c", f"sh -c '{service()} churn 0; :'; :") as shell:
        shell.stdout.readline()
        yield shell
        shell.stdin.close()


def child_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


@pytest.mark.parametrize("form", ["-p {} --tree", "--tree {}", "--tree={}"])
def test_a_tree_has_all_descendants(grandparent, form):
    with recorder(*form.format(grandparent.pid).split(), *FAULTS) as process:
        faults = make_faults(grandparent)
        process.send_signal(signal.SIGTERM)
        assert "warning" not in finish(process)
    found = under("do_task", samples())
    assert {sample.pid for sample in found} == {child_of(child_of(grandparent.pid))}
    assert sum(sample.functions[0] == "do_task" for sample in found) == faults


def test_descendants_that_are_left_out_are_mentioned(grandparent):
    def said(pid):
        return record(*USER, "-p", pid, "--duration", 0.01).stderr

    assert "2 running descendants: add --tree" in said(grandparent.pid)
    assert "--tree" not in said(child_of(child_of(grandparent.pid)))
    assert "--tree needs processes" in refusal("record", "--tree", "true")


def test_a_tree_that_forks_meanwhile_is_recorded_whole():
    """Each process starts the next, waits for the input and that one to end, and calls exec."""
    script = ("import os, sys, time\n"
              "print(flush=True)\n"
              "for _ in range(60):\n"
              "    if child := os.fork(): break\n"
              "    time.sleep(0.001)\n"
              "else: print(flush=True)\n"
              "sys.stdin.read(); child and os.wait()\n"
              f"os.execl('{service()}', 'service', 'spin', '0')")
    with running("python3", "-c", script) as target:
        target.stdout.readline()
        with recorder(*FAULTS, "-c", 8, "--tree", target.pid) as process:
            target.stdout.readline()
            target.stdin.close()
            finish(process)
    assert len({sample.pid for sample in samples() if sample.comm == "service"}) == 61


def test_a_tree_leaves_out_its_own_recorder():
    flags = " ".join(map(str, FAULTS))
    run("sh", "-ec", f"{PERF_SF} record {flags} --tree $$ -- {service()} spin 1; :")
    assert not {sample.comm for sample in samples()} & {"perf-sf", "service"}
