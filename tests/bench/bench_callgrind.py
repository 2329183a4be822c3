"""A callgrind file of over 100 MB, beside callgrind_annotate."""
import os
import re
from pathlib import Path

from callgrind import COUNT_EVERYTHING, valgrind
from harness import PERF_SF, need_tool
from measure import Row, measure, measure_each

SIZE = 101 * 10**6


def enlarged(path):
    """A real profile again and again, each time with functions and objects of other names."""
    header, body = re.split(r"^summary:.*\n", Path(path).read_text(), flags=re.M)
    body = body[:body.rindex("totals:")]
    with open("large", "w") as large:
        large.write(header.replace("creator:", "# made from"))
        for copy in range(SIZE // len(body) + 1):
            large.write(re.sub(r"^([cj]?(?:fn|ob)=\(\d+\) .*)", rf"\1.{copy}", body, flags=re.M))
    return "large"


def rows():
    path = enlarged(valgrind("out", *COUNT_EVERYTHING, "--cache-sim=yes", "/usr/bin/python3", "-c",
                             "import argparse, decimal, json"))
    size = f"{os.path.getsize(path) / 10**6:.0f} MB"
    ours, peer = measure_each((PERF_SF, "report", "--stdio", "-i", path),
                              (need_tool("callgrind_annotate"), "--auto=no", path),
                              rounds=3, timeout=300)
    yield Row(f"report on a callgrind file of {size}, CPU time",
              f"{ours.cpu:.2f} s, {peer.cpu / ours.cpu:.0f} times faster",
              f"callgrind_annotate {peer.cpu:.1f} s", "20 times", peer.cpu >= 20 * ours.cpu)
    yield Row("its peak memory", f"{ours.peak_mb:.0f} MB", f"{peer.peak_mb:.0f} MB")
    ours = measure(PERF_SF, "export", "--to", "callgrind", "-i", path, "-o", "-")
    yield Row("reading and writing it with every position",
              f"{ours.cpu:.2f} s, {ours.peak_mb:.0f} MB", "", "3 s, 600 MB",
              ours.cpu <= 3 and ours.peak_mb <= 600)
