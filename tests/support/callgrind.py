"""A plain reading of the callgrind format, and callgrind_annotate's, to compare perf-sf's with."""
import json
import re
from collections import Counter

from harness import need_tool, perf_sf, run

KINDS = {"ob": "ob", "cob": "ob", "fn": "fn", "cfn": "fn", "jfn": "fn"}
COUNT_EVERYTHING = ("--dump-instr=yes", "--collect-jumps=yes")


def parse(text):
    """Every number in the file, by a key that holds all that the file says about it."""
    facts, names, now, to = Counter(), {}, {}, {}
    positions, base, part, in_body, pending = ["line"], {}, 0, False, None

    def place(words):
        found = {}
        for name, word in zip(positions, words):
            relative = word[0] in "+-*"
            found[name] = relative * base.get(name, 0) + (0 if word == "*" else int(word, 0))
        return found

    def numbers(found):
        return found.get("instr", 0) % 2**64, found.get("line", 0)

    for line in filter(None, map(str.strip, text.split("\n"))):
        key, sign, value = re.match(r"([a-z]*)([=:]?)\s*(.*)", line).groups()
        if line[0] == "#" or key in ("summary", "totals"):
            continue
        if sign == ":":
            part, base, in_body = part + in_body, {}, False
            positions = value.split() if key == "positions" else positions
            if key == "events":
                events = value.split()
            continue
        in_body = True
        if key in ("calls", "jump", "jcnd"):
            words = value.replace("/", " ").split()
            counts = [int(words.pop(0)) for _ in range(1 + (key == "jcnd"))]
            counts = counts[::-1] if "/" in value else counts
            side = key[0]
            target = (to.pop("cob", now.get("ob", "???")), to.pop(side + "fi", now["fi"]),
                      to.pop(side + "fn", now["fn"]), *numbers(place(words)))
            pending = (key, target, counts)
        elif key:
            number, name = re.match(r"(?:\((\d+)\))?\s*(.*)", value).groups()
            if number:
                slot = KINDS.get(key, "fl"), number
                name = names[slot] = name or names[slot]
            key = {"fe": "fi", "cfl": "cfi"}.get(key, key)
            (to if key[0] in "cj" else now)[key] = name or "???"
            if key in ("fl", "fn"):
                now["fi"] = now.get("fl", "???")
        else:
            base = place(line.split())
            kind, target, counts = pending or ("self", None, [])
            where = (kind, part, now.get("ob", "???"), now.get("fl", "???"), now["fn"], now["fi"],
                     *numbers(base), target)
            costs = zip(events, map(int, line.split()[len(positions):]))
            facts.update({(*where, name): count for name, count in [*costs, *enumerate(counts)]})
            pending = None
    return +facts


def annotated(path, *options):
    """callgrind_annotate's first event by (file, function). It must have nothing to complain of."""
    result = run(need_tool("callgrind_annotate"), "--auto=no", "--threshold=100",
                 "--show-percs=no", *options, path)
    assert not result.stderr
    rows = re.findall(r"^ *([\d,]+)[\d,. ]* {2}([^:\n]*):(.*?)(?: \[[/?\[].*\])?$",
                      result.stdout.split("file:function")[1], re.M)
    return {(file, name): int(cost.replace(",", "")) for cost, file, name in rows}


def valgrind(output, *command, tool="callgrind"):
    run(need_tool("valgrind"), f"--tool={tool}", f"--{tool}-out-file={output}", *command)
    return output


def query(path, *question, **options):
    return json.loads(perf_sf("query", "--json", "-i", path, *question, **options).stdout)


def exported(path, *options):
    return perf_sf("export", "--to", "callgrind", "-i", path, "-o", "-", *options).stdout
