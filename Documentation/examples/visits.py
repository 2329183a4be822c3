# SPDX-License-Identifier: GPL-2.0-only
"""visits.py [SECONDS]: counts the visits in an endless log by hour, for so much CPU time."""
import sys
import time
from collections import Counter
from datetime import datetime

LINE = '192.0.2.7 [2024-05-17 09:41:07] "GET /index.html" 200'


def parse_line(line: str) -> tuple[datetime, str]:
    stamp = line[line.index("[") + 1:line.index("]")]
    when = datetime.strptime(stamp, "%Y-%m-%d %H:%M:%S")
    return when, line.split('"')[1]


def count_visits(seconds: float) -> Counter[int]:
    visits: Counter[int] = Counter()
    while time.process_time() < seconds:
        for line in [LINE] * 1000:
            when, _ = parse_line(line)
            visits[when.hour] += 1
    return visits


if __name__ == "__main__":
    print(count_visits(float(sys.argv[1] if sys.argv[1:] else "inf")).total(), "visits")
