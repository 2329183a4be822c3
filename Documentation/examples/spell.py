# SPDX-License-Identifier: GPL-2.0-only
"""Corrects the spelling of the queries in a search log. It needs fuzzy.c, built as fuzzy.so."""
import functools
import random
import re
from collections import Counter
from pydoc_data.topics import topics

import fuzzy


@functools.cache
def dictionary() -> list[str]:
    """The words of Python's own help."""
    return sorted(set(re.findall("[a-z]{4,20}", " ".join(topics.values()))))


def read_log() -> list[str]:
    """Makes up a log of queries that each lack a letter."""
    chance = random.Random(1)
    typos = [word[:2] + word[3:] for word in chance.sample(dictionary(), 200)]
    return chance.choices(typos, k=4000)


def correct(query: str) -> str:
    return fuzzy.nearest(query, dictionary())


def count_topics(queries: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for query in queries:
        counts[correct(query)] += 1
    return counts


def main() -> None:
    counts = count_topics(read_log())
    print(f"{counts.total()} queries about {len(counts)} topics")


if __name__ == "__main__":
    main()
