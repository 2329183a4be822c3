"""An address in the kernel's part of a chain is the kernel's, even if no object holds it."""
from harness import perf_sf
from perfdata import CONTEXT_USER, KERNEL, Recording

STRAY, OWN = 0xffff800010001000, 0x10100
EVENT_UPDATE, NAME = 78, 2


def record(name):
    recording = Recording()
    recording.add(EVENT_UPDATE, recording.pack("QQ", NAME, 1) + name.ljust(16, b"\0"))
    recording.comm(1, 7, "seven")
    recording.mmap(2, 7, 0x10000, 0x4000, "/no/program")
    recording.sample(10_000, 7, [STRAY, CONTEXT_USER, OWN], context=KERNEL)
    recording.save()


def costliest(*options):
    text = perf_sf("report", "--stdio", "-q", "-g", "none", "--no-children", *options).stdout
    return text.strip().splitlines()[0].split()


def test_its_cost_is_kernel_time():
    record(b"cpu-clock")
    assert costliest("--sort", "dso,sym", "--show-cpu-utilization") == [
        "100.00%", "100.00%", "0.00%", "[unknown]", "[k]", f"{STRAY:#x}"]


def test_a_wait_is_charged_past_it():
    record(b"offcpu-time")
    assert costliest("--sort", "dso") == ["100.00%", "program"]
