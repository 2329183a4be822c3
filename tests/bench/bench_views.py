"""Views of ten times the functions, objects or depth, against the CPU time and memory for one."""
import random

from harness import PERF_SF
from measure import Row, measure
from perfdata import Recording
from scaled import BASE

FUNCTIONS = 3000
DEPTH = 500
# The object and the name of function n on one side of a diff.
SHAPES = {
    "functions": lambda n, side: ("app", f"handler_{n}" if n % 2 else f"handler_{side}_{n}.isra.0"),
    "objects": lambda n, side: (f"plugin{n}.so", "handler"),
}


def write_callgrind(shape, count):
    for side in 0, 1:
        with open(f"callgrind.out.{side}", "w") as out:
            out.write("# callgrind format\nevents: Ir\n")
            for n in range(count):
                dso, name = shape(n, side)
                out.write(f"ob=/no/{dso}\nfl=app.c\nfn={name}\n1 {100 + side * (1 + n % 50)}\n")


def write_deep_recording(depth):
    """Five stacks that wander among 64 functions, so each function has a deep tree."""
    recording, generator = Recording(), random.Random(1)
    recording.mmap(1, 1, BASE, 0x1000, "/no/program")
    for time in range(2, 7):
        recording.sample(time, 1, generator.choices(range(BASE + 16, BASE + 1040, 16), k=depth))
    recording.save()


def compare(what, write, size, arguments, flat_memory=False):
    usages = []
    for count in size, 10 * size:
        write(count)
        usages.append(measure(PERF_SF, *arguments))
    small, large = usages
    ratio = large.cpu / small.cpu
    return Row(what, f"{ratio:.1f} times: {large.cpu:.3f} s, {large.peak_mb:.0f} MB",
               f"a tenth: {small.cpu:.3f} s, {small.peak_mb:.0f} MB",
               "15 times" + ", under twice the memory" * flat_memory,
               ratio <= 15 and (not flat_memory or large.peak_mb < 2 * small.peak_mb))


def rows():
    sides = "callgrind.out.0", "callgrind.out.1"
    views = {f"diff {mode}".strip(): ["diff", *mode.split(), *sides]
             for mode in ("", "--children --shares", "--json", "--html")}
    views["annotate --percent-limit 0"] = ["annotate", "--percent-limit", 0, "-i", sides[0]]
    for name, shape in SHAPES.items():
        for view, arguments in views.items():
            yield compare(f"{view}, {10 * FUNCTIONS:,} {name}",
                          lambda count: write_callgrind(shape, count), FUNCTIONS, arguments)
    for view in "report --json", "report --json -g callee", "export --to speedscope":
        yield compare(f"{view}, {10 * DEPTH:,} frames a stack", write_deep_recording, DEPTH,
                      view.split(), flat_memory=True)
