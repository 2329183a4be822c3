"""When records of mappings and threads are lost, code has its own name or none."""
import shutil
import signal

import pytest

from harness import compiled, need_root, perf_sf
from perfdata import LOST, Recording
from recordings import finish, recorder, samples, stop, wait_until


def library(name):
    """The linker's build-id leaves out the symbol table, so only -g tells the two apart."""
    return compiled("gcc", "-O1", "-g", "-shared", "-fPIC", f"-DNAME={name}", "plugins.c",
                    name=name)


def host():
    return compiled("gcc", "-O1", "plugins.c", "-ldl", name="host")


def ask(process, *words):
    print(*words, file=process.stdin, flush=True)
    return process.stdout.readline().strip()


def within(span, found):
    start, end = map(float, span.split(","))
    return [sample for sample in found if start <= sample.time <= end]


def is_named(name):
    return name in perf_sf("script", "-F", "ip,sym", check=False).stdout


@pytest.mark.parametrize("unwinder, change", [("user", None), ("bpf", None), ("user", "fork"),
                                              ("user", "exec")])
def test_a_recorder_that_was_stopped_gives_no_wrong_name(unwinder, change):
    if unwinder == "bpf":
        need_root()
    alpha, omega, other = library("alpha"), library("omega"), shutil.copy(host(), "other")
    with recorder("-e", "cpu-clock:u", "--unwinder", unwinder, "--call-graph", "sframe,2048", "-m",
                  "512K", host()) as process:
        process.stdout.readline()
        address = ask(process, "load", alpha, 1)
        before = ask(process, "run - 60")
        stop(process)
        ask(process, "load", alpha, 1000)
        if change:
            ask(process, change, other, 0)
        assert ask(process, "load", omega, 1) == address or change == "exec"
        during = ask(process, "run - 60")
        process.send_signal(signal.SIGCONT)
        # The kernel has no further record to write, so it never reports the loss by itself.
        after = ask(process, "run - 60")
        wait_until(lambda: ask(process, "run - 10") and is_named("omega"))
        last = ask(process, "run - 60")
        ask(process, "load", alpha, 1)
        again = ask(process, "run - 60")
        said = finish(process)

    # Stock perf reads the file, so no reader needs to know of the loss.
    found = samples()
    for span, name in (before, "alpha"), (last, "omega"), (again, "alpha"):
        assert sum(sample.functions[0] == name and "main" in sample.functions
                   for sample in within(span, found)) >= 20
    comm = "other" if change == "exec" else "host"
    assert {sample.comm for sample in within(last, found)} == {comm}
    assert len(within(during, found)) >= 20
    for sample in within(during, found):
        assert set(sample.functions) == {"[unknown]"} and sample.comm == f":{sample.tid}"
    assert not any("alpha" in sample.functions for sample in within(after, found))

    note = "records of mappings and threads were lost"
    assert note in said and note in perf_sf("script").stderr
    shown = perf_sf("script", "--time", during, "-G", "-F", "ip,dso").stdout
    assert set(shown.split()[1::2]) == {"([lost])"}
    perf_sf("export", "--to", "perf", "-o", "copy.data")
    for path in "perf.data", "copy.data":
        assert note in perf_sf("report", "--stdio", "-i", path).stdout


def test_a_full_ring_of_samples_costs_no_names():
    with recorder("-e", "cpu-clock:u", "--unwinder", "user", "-m", "256K", host()) as process:
        process.stdout.readline()
        ask(process, "load", library("alpha"), 1)
        stop(process)
        ask(process, "run - 60")
        ask(process, "load", library("omega"), 1)
        process.send_signal(signal.SIGCONT)
        start = ask(process, "run - 100").split(",")[0]
        wait_until(lambda: ask(process, "run - 10") and is_named("omega"))
        said = finish(process)
    assert "samples were lost" in said and "mappings" not in said
    names = [sample.functions[0] for sample in samples() if sample.time >= float(start)]
    assert "omega" in names and not {"alpha"} & set(names)


def test_a_loss_in_a_recording_of_perf_hides_reused_addresses():
    recording = Recording()
    recording.mmap(1, 7, 0x1000, 0x1000, "/stays")
    recording.mmap(2, 7, 0x1000, 0x1000, "/stays")
    recording.mmap(3, 7, 0x5000, 0x1000, "/first")
    recording.mmap(4, 7, 0x5000, 0x1000, "/second")
    recording.sample(5, 7, [0x5010, 0x1010])
    recording.add_with_id(LOST, recording.pack("QQ", 1, 9), 7, 6)
    recording.sample(7, 7, [0x5010, 0x1010])
    recording.mmap(8, 7, 0x5000, 0x1000, "/third")
    recording.sample(9, 7, [0x5010, 0x1010])
    result = perf_sf("script", "-i", recording.save(), "-F", "ip,dso")
    assert result.stdout.split()[1::2] == ["(/second)", "(/stays)", "([lost])", "(/stays)",
                                           "(/third)", "(/stays)"]
    assert "may include mappings" in result.stderr
    assert "may include mappings" in perf_sf("report", "--stdio").stdout
