"""Stacks that no copy can hold."""
from harness import PERF_SF, compiled, need_root, need_tool, perf, run
from measure import Row

FRAMES = 1000


def share_whole(path, *recorder):
    """As stock perf reads the recording."""
    run(*recorder, "-o", path, "-e", "cpu-clock", "-F", 997, "--",
        compiled("gcc", "-O2", "deep-stack.c", name="deep-stack"), FRAMES, 2000)
    text = perf("script", "-i", path, "-F", "ip,sym", "--max-stack", 2 * FRAMES,
                "--no-inline").stdout
    stacks = text.strip().split("\n\n")
    return 100 * sum(stack.endswith(" _start") for stack in stacks) / len(stacks)


def rows():
    need_root()
    ours = share_whole("ours.data", PERF_SF, "record")
    peer = share_whole("peer.data", need_tool("perf"), "record", "--call-graph", "dwarf,65528")
    yield Row(f"whole stacks, {FRAMES:,} frames of 280 bytes", f"{ours:.1f}%",
              f"perf, 64 KiB copies: {peer:.1f}%", "99% or more", ours >= 99)
