"""Checks the text of `script` against the log in which workloads/soak.c says what really ran.

A sample is matched with the log by its thread id and its time alone, which come from the kernel.
"""
import bisect
import re
from collections import Counter, defaultdict, namedtuple
from functools import lru_cache

SCRIPT_OPTIONS = "--ns", "-F", "comm,tid,time,ip,sym"
UNKNOWN = "[unknown]"
# These functions run only within the spans of the log.
LOGGED = re.compile(r"(spin|enter|jit)_[0-9a-f]{8}")
OTHER = "other"

Span = namedtuple("Span", "begin end kind comm names")


@lru_cache(maxsize=10000)
def user_names(chain):
    frames = (line.split(None, 1) for line in chain.splitlines())
    return tuple(name for address, name in frames if int(address, 16) < 1 << 63)


def fits(names, stack):
    """Names may be missing and the chain may be cut, but no frame may have another's name."""
    return all(name in (true, UNKNOWN) for name, true in zip(names, stack)) and not any(
        map(LOGGED.fullmatch, names[len(stack):]))


@lru_cache(maxsize=10000)
def judge(names, logged):
    stack = logged.split(",")
    possible = [stack[depth:] for depth in range(len(stack))] + [["syscall", stack[-1]]]
    if not any(fits(names, candidate) for candidate in possible):
        return "wrong"
    return "right" if names and names[0] != UNKNOWN else "unnamed"


class Checker:
    def __init__(self, log):
        self.log, self.unfinished = log, ""
        self.spans = defaultdict(list)
        self.counts = defaultdict(Counter)
        self.examples = {}

    def read_log(self):
        *lines, self.unfinished = (self.unfinished + self.log.read()).split("\n")
        for line in lines:
            tid, begin, end, *rest = line.split()
            self.spans[tid].append(Span(int(begin), int(end), *rest))

    def span_at(self, tid, time):
        spans = self.spans.get(tid, ())
        index = bisect.bisect(spans, time, key=lambda span: span.begin)
        return spans[index - 1] if index and time <= spans[index - 1].end else None

    def check_sample(self, text):
        """Returns the sample's time."""
        header, _, chain = text.partition("\n")
        comm, tid, time = header.strip().rsplit(None, 2)
        time = int(time.rstrip(":").replace(".", ""))
        span, names = self.span_at(tid, time), user_names(chain)
        if not span:
            verdict = "wrong" if any(map(LOGGED.fullmatch, names)) else "unlogged"
        else:
            verdict = judge(names, span.names) if comm in (span.comm, f":{tid}") else "wrong"
        kind = span.kind if span else OTHER
        self.counts[kind][verdict] += 1
        if verdict == "wrong":
            self.examples.setdefault(kind, f"{span}\n{text}")
        return time

    def check(self, script):
        """Takes the files of a recording in order, and forgets the spans that lie behind."""
        self.read_log()
        last = max(map(self.check_sample, filter(str.strip, script.split("\n\n"))), default=0)
        self.spans = defaultdict(list, {
            tid: [span for span in spans if span.end >= last - 10**9]
            for tid, spans in self.spans.items() if spans[-1].end >= last - 10**9})

    def total(self, verdict):
        return sum(counts[verdict] for counts in self.counts.values())
