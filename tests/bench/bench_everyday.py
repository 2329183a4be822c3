"""The everyday commands that work, apart from those on the whole machine."""
import everyday
from measure import Row


def working(ours):
    recording = everyday.record_for_readers(ours)
    return {line for section, line in everyday.commands() if section != "whole machine" and not
            everyday.attempt(line, ours, recording if section == "after recording" else None
                             ).returncode}


def rows():
    ours, peer = working(True), working(False)
    total = sum(section != "whole machine" for section, _ in everyday.commands())
    yield Row(f"everyday commands that work, of {total}", str(len(ours)), f"perf: {len(peer)}",
              "all that perf runs", peer <= ours)
