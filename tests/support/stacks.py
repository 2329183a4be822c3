"""Records a program, and gives its stacks by name."""
import json
import re
from pathlib import Path

from harness import perf_sf

ENOUGH = 50


class Stacks:
    """Each stack is one text, from the thread's name to the leaf, with ; between the names."""

    def __init__(self, *options):
        lines = perf_sf("export", "--to", "folded", "-o", "-", *options).stdout.splitlines()
        self.counts = {stack: int(count) for stack, count in (x.rsplit(" ", 1) for x in lines)}

    def count(self, pattern=""):
        return sum(count for stack, count in self.counts.items() if re.search(pattern, stack))

    def share(self, pattern, of=""):
        """The share of the stacks that match `of` which are whole and match the pattern."""
        assert self.count(of) >= ENOUGH, self.counts
        return sum(count for stack, count in self.counts.items() if "[truncated]" not in stack and
                   re.search(pattern, stack) and re.search(of, stack)) / self.count(of)

    def wrong(self, pattern, of):
        """The stacks that match `of` and pass as whole, but do not match the pattern."""
        return [stack for stack in self.counts if "[truncated]" not in stack and
                re.search(of, stack) and not re.search(pattern, stack)]


def record_stacks(unwinder, *command, options=(), **arguments):
    """The result also has the recorder's `summary`, and the command's `output`."""
    result = perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 2000, *options,
                     "--", *command, **arguments)
    stacks = Stacks()
    stacks.summary, stacks.output = result.stderr, result.stdout
    for pid in set(perf_sf("script", "-F", "pid").stdout.split()):
        for name in f"perf-{pid}.map", f"jit-{pid}.dump", f"perfinfo-{pid}.map":
            Path("/tmp", name).unlink(missing_ok=True)
    return stacks


def since(pattern):
    """Options that begin at the first stack that matches, innermost frame first.

    Load decides how soon the recorder gets to a new process.
    """
    text = perf_sf("script", "-f", "--ns", "-F", "time,ip,sym").stdout
    first = next((each for each in text.split("\n\n") if re.search(pattern, each, re.S)), None)
    assert first, f"no stack matches {pattern}"
    return "--time", first.split(":")[0].strip() + ","


def lines_of(function, *options):
    """The samples whose innermost frame is in the function, counted by file name and line."""
    text = perf_sf("report", "--stdio", "--no-children", "-g", "none", "-n", "--sort", "srcline",
                   "-S", function, *options).stdout
    return {place: int(count) for count, place in re.findall(r"% +(\d+) +(\S+)", text)}


def marked_lines(path, mark):
    return {f"{path.name}:{number}" for number, line in enumerate(path.read_text().splitlines(), 1)
            if line.endswith(mark)}


def cuts():
    return json.loads(perf_sf("report", "--unwind-stats", "--json").stdout)["cuts"]
