"""Records heap.c with --heap, and gives its costs by perf-sf and by its own account."""
from collections import Counter, namedtuple

from harness import compiled
from waits import costs_by

Account = namedtuple("Account", "calls bytes held")
HEAP_EVENTS = "allocations", "bytes", "live_bytes"
MMAP_EVENTS = "mmaps", "mmap_bytes", "mmap_live_bytes"


def heap_program(*flags, compiler="gcc"):
    return compiled(compiler, "-O2", "-g", "-pthread", *flags, "heap.c", name="heap")


def accounts(output):
    """The sums for each site."""
    sums = [Counter() for _ in Account._fields]
    for site, *numbers in map(str.split, output.splitlines()):
        for total, number in zip(sums, numbers):
            total[site] += int(number)
    return {site: Account(*(total[site] for total in sums)) for site in sums[0]}


def reported(sites, *options):
    """What perf-sf says of the same sites. Those that map have "map" in their name."""
    heap = [costs_by("sym", event, *options) for event in HEAP_EVENTS]
    maps = [costs_by("sym", event, *options) for event in MMAP_EVENTS]
    return {site: Account(*(costs.get(site, 0) for costs in (maps if "map" in site else heap)))
            for site in sites}
