# SPDX-License-Identifier: GPL-2.0-only
"""Tables of durations, for the shipped handlers."""
import math


def printable(name: str) -> str:
    """A name from a recording, with its control characters escaped."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


def print_durations(title: str, durations: dict[str, list[int]]) -> None:
    """A row for each name's durations in nanoseconds, with the largest total first."""
    print(f"{title:<28}{'count':>9}{'total ms':>12}{'median us':>12}{'p99 us':>12}{'max us':>12}")
    for name, values in sorted(durations.items(), key=lambda row: (-sum(row[1]), row[0])):
        values = sorted(values)
        ranks = (values[math.ceil(share * len(values)) - 1] for share in (0.5, 0.99, 1))
        print(f"{printable(name):<27} {len(values):9}{sum(values) / 1e6:12.3f}",
              *(f"{value / 1e3:11.1f}" for value in ranks))
