"""Names and lines in a distribution's kernel and modules."""
import bisect
import os
import re
from collections import defaultdict
from pathlib import Path
from struct import pack

import pytest

from harness import perf, perf_sf, run
from kernels import addr2line, leaf_lines
from recordings import record

# This spends its time in the module zram and in those that it calls.
WORK = ("dd if=/usr/bin/python3 of=/dev/zram0 bs=64k oflag=direct; "
        "dd if=/dev/zram0 of=/dev/null bs=4k iflag=direct")
LOAD = "modprobe zram; echo 16M >/sys/block/zram0/disksize"


@pytest.fixture(autouse=True)
def unload():
    yield
    run("rmmod", "zram")


def kallsyms():
    """Maps each address to the names that it has, with their objects."""
    symbols = defaultdict(set)
    for address, name, module in re.findall(r"^(\w+) [tTwW] ([^$\s]\S*)(?:\t(.*))?$",
                                            Path("/proc/kallsyms").read_text(), re.M):
        symbols[int(address, 16)].add((name, module or "[kernel.kallsyms]"))
    # On AArch64 a module's stubs lie among its functions, and kallsyms does not list them.
    for stubs in Path("/sys/module").glob("*/sections/.plt"):
        symbols[int(stubs.read_text(), 16)].add(("[unknown]", f"[{stubs.parts[3]}]"))
    return symbols


def frames(command):
    text = command("script", "--no-inline", "-F", "ip,sym,dso").stdout
    return {(int(address, 16), name, re.sub(r".*/(\w+)\.ko.*", r"[\1]", path))
            for address, name, path in re.findall(r"^\s+(ffff\w{12}) (\S+) \((.*)\)$", text, re.M)}


def misnamed(found):
    """A return address is named by the call before it."""
    symbols = kallsyms()
    starts = sorted(symbols)
    return {(address, *rest) for address, *rest in found if not any(
        tuple(rest) in symbols[starts[bisect.bisect(starts, address - back) - 1]]
        for back in (0, 1))}


@pytest.mark.parametrize("recorder", [
    pytest.param(perf_sf, marks=pytest.mark.guest_only),
    pytest.param(perf, marks=pytest.mark.guest_only(cpu="x86_64", kernel="newest"))])
def test_every_frame_has_the_name_in_kallsyms(recorder):
    run("sh", "-ec", LOAD)
    recorder("record", "-N", "-g", "-F", 1999, "-e", "cpu-clock:k", "-o", "perf.data",
             "sh", "-c", WORK)
    found = frames(perf_sf)
    assert {"[kernel.kallsyms]", "[zram]"} <= {path for _, _, path in found}
    assert misnamed(found) == set()


@pytest.mark.guest_only
def test_a_module_that_is_loaded_during_the_recording_has_its_names():
    record("-F", 1999, "-e", "cpu-clock:k", "sh", "-c", f"{LOAD}; {WORK}")
    # A module's init code is gone by the time that the module is announced.
    named = {frame for frame in frames(perf_sf) if frame[1] != "[unknown]"}
    assert "[zram]" in {path for _, _, path in named} and misnamed(named) == set()


@pytest.mark.guest_only(cpu="aarch64", kernel="6.1")
def test_the_stubs_of_a_module_do_not_get_the_name_of_its_last_function():
    run("sh", "-ec", LOAD)
    record("-F", 1999, "-e", "cpu-clock:k", "sh", "-c", WORK)
    stubs = int(Path("/sys/module/zram/sections/.plt").read_text(), 16)
    sampled = min(address for address, _, path in frames(perf_sf) if path == "[zram]")
    data = Path("perf.data").read_bytes()
    for address in stubs - 4, stubs + 4:
        Path("perf.data").write_bytes(data.replace(pack("Q", sampled), pack("Q", address)))
        [frame] = [frame for frame in frames(perf_sf) if frame[0] == address]
        assert (frame[1] == "[unknown]") == (address > stubs) and not misnamed({frame})


@pytest.mark.guest_only(debug_files=True)
def test_lines_are_those_of_the_debug_files():
    run("sh", "-ec", LOAD)
    record("-F", 999, "-e", "cpu-clock:k", "sh", "-c", WORK)
    ours, release = dict(leaf_lines()), os.uname().release
    objects = {address: path for address, _, path in frames(perf_sf) if address in ours}
    start = int(Path("/sys/module/zram/sections/.text").read_text(), 16)
    in_module = [address for address in ours if objects[address] == "[zram]" and address >= start]
    # On AArch64 the module's stubs lie before its text, and come from no source.
    assert all(ours[address] == [0] for address in ours
               if objects[address] == "[zram]" and address < start)
    module = f"/usr/lib/debug/lib/modules/{release}/kernel/drivers/block/zram/zram.ko"
    assert in_module and [ours[address] for address in in_module] == addr2line(
        module, ".text", [address - start for address in in_module])

    start = min(address for address, names in kallsyms().items()
                if ("_stext", "[kernel.kallsyms]") in names)
    in_kernel = [address for address in ours if objects[address] == "[kernel.kallsyms]"][:20]
    vmlinux = f"/usr/lib/debug/boot/vmlinux-{release}"
    assert in_kernel and [ours[address] for address in in_kernel] == addr2line(
        vmlinux, ".text", [address - start for address in in_kernel])
