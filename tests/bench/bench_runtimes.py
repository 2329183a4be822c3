"""The shares of whole and of named stacks for each runtime, under both unwinders and under perf."""
import re
import zipfile
from pathlib import Path

from harness import WORKLOADS, in_env, need_tool, perf, perf_sf, run
from measure import Row
from runtimes import boost_fibers, dotnet, go_program, node, unusual

NODE_NAMES = "--perf-basic-prof", "--interpreted-frames-native-stack"


def javac(jdk):
    """It compiles a part of its own library."""
    with zipfile.ZipFile(in_env("jdk-11", "../lib/jvm/lib/src.zip")) as sources:
        wanted = [name for name in sources.namelist() if re.match("java.base/java/time/", name)]
        sources.extractall("sources", wanted)
    return [in_env(jdk, "javac"), "-J-XX:-UsePerfData", "-nowarn", "--system",
            in_env("jdk-11", "../lib/jvm"), "--patch-module", "java.base=sources/java.base",
            "-source", 11, "-target", 11, "-d", "classes", *(f"sources/{name}" for name in wanted)]


def gofmt(release):
    program = Path(in_env(release, "gofmt")).resolve()
    run("strip", program, "-o", "gofmt")
    return ["./gofmt", "-l", in_env("go-1.26", "../go/src/go/types"),
            in_env("go-1.26", "../go/src/runtime")]


def programs():
    yield "Go 1.19: gofmt, stripped", 0.99, gofmt("system")
    yield "Go 1.26: gofmt, stripped", 0.99, gofmt("go-1.26")
    yield "Go: C that calls back", 0.99, [go_program("system", "calls-c.go")]
    for jdk, name in ("jdk-11", 11), ("system", 17), ("jdk-21", 21), ("jdk-25", 25):
        yield f"Java {name}: javac", 0.95, javac(jdk)
    yield "Node.js", 0.99, [*node(*NODE_NAMES)[:-1], WORKLOADS / "jit.js"]
    yield ".NET 8", 0.99, ["env", "DOTNET_PerfMapEnabled=1", *dotnet()]
    yield "Python 3.12, -X perf", 0.99, [in_env("python-3.12", "python"), "-X", "perf",
                                         WORKLOADS / "py_mix.py"]
    yield "musl", 0.99, [unusual("-static", compiler="musl-gcc"), "sort"]
    yield "makecontext", 0.99, [unusual(), "context"]
    yield "Boost.Context", 0.99, [boost_fibers()]
    yield "text on huge pages", 0.99, [unusual(), "moved"]


def stacks_in(text):
    return [[line.split(None, 1)[1] for line in sample.strip().splitlines()]
            for sample in text.split("\n\n") if sample.strip()]


def shares(stacks, is_whole):
    """A stack is named if its innermost frame and all frames of generated code are."""
    named = sum(not stack[0].startswith("[unknown]") and
                not any(re.match(r"\[unknown\] \(/tmp/perf-", frame) for frame in stack)
                for stack in stacks)
    return sum(map(is_whole, stacks)) / len(stacks), named / len(stacks)


def ours(unwinder, command):
    perf_sf("record", "--unwinder", unwinder, "-e", "cpu-clock:u", "-F", 1999, "--", *command,
            check=False)
    options = "script", "-F", "ip,sym,dso", "--no-inline"
    everything = stacks_in(perf_sf(*options).stdout)
    whole = stacks_in(perf_sf(*options, "--ignore", "truncated").stdout)
    return len(whole) / len(everything), shares(everything, bool)[1], {s[-1] for s in whole}


def perfs(command, roots):
    """perf does not say whether a stack is whole, so one counts that ends where ours do."""
    run(need_tool("perf"), "record", "-o", "perf.data", "-N", "-e", "cpu-clock:u", "-F", 199,
        "--call-graph", "dwarf,32768", "--", *command, check=False)
    text = perf("script", "-F", "ip,sym,dso", "--no-inline", "--max-stack", 8000).stdout
    names = {root.split(" (")[0] for root in roots} - {"[unknown]"}
    return shares(stacks_in(text), lambda stack: any(
        frame.split(" (")[0] in names for frame in stack[-3:]))


def rows():
    for name, target, command in programs():
        results = [ours(unwinder, command) for unwinder in ("bpf", "user")]
        theirs = perfs(command, results[0][2])
        yield Row(f"{name}: whole, named",
                  "; ".join(f"{unwinder} {whole:.1%}, {named:.1%}"
                            for unwinder, (whole, named, _) in zip(("bpf", "user"), results)),
                  "perf {:.1%}, {:.1%}".format(*theirs), f"{target:.0%}",
                  all(min(result[:2]) >= target for result in results))
