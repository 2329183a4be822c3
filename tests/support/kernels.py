"""Source lines of kernel code, from perf-sf and from binutils."""
import re

from harness import need_tool, perf_sf, run


def addr2line(module, section, offsets, tools=""):
    """For each offset into a module's section, its line and those of the calls inlined there."""
    text = run(need_tool(f"{tools}addr2line"), "-a", "-i", "-e", module, "-j", section,
               *map(hex, offsets), timeout=600).stdout
    return [[int(line.replace("?", "0")) for line in re.findall(r":(\d+|\?)", answer)]
            for answer in re.split(r"^0x\w+$", text, flags=re.M)[1:]]


def leaf_lines(*options):
    """For each sample, its address and the same lines as addr2line() gives."""
    result = []
    text = perf_sf("script", "--inline", "-F", "ip,sym,srcline", *options, timeout=600).stdout
    for sample in text.strip().split("\n\n"):
        frames = re.findall(r"^\s*(\w+) .*\n  .*?(?::(\d+))?(?: \(inlined\))?$", sample, re.M)
        result.append((int(frames[0][0], 16),
                       [int(line or 0) for address, line in frames if address == frames[0][0]]))
    return result
