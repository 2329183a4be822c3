"""memprof on millions of events. LuaJIT's own parser is in no distribution, so there is no peer."""
import random

from harness import PERF_SF
from luajit import END, FREE, INT, prologue, random_events, record
from measure import Row, measure

TARGET = 10**7


def one_round(most_live):
    """Events that end with every block freed, so that they can follow themselves."""
    records, live = [], {}
    for data, _, old, new, size in random_events(random.Random(1), 10**6, most_live):
        records.append(data)
        live.pop(old, None)
        live.update({new: size} if new else {})
    return records + [record(INT | FREE, *block) for block in live.items()]


def usage(records, rounds):
    with open("events", "wb") as file:
        file.write(prologue(record(0, 0x1000, b"@app.lua", 0)))
        file.writelines([b"".join(records)] * rounds + [END])
    return measure(PERF_SF, "memprof", "-i", "events")


def rows():
    for most_live in (10**4, 15 * 10**4):
        records = one_round(most_live)
        short, long = usage(records, 1), usage(records, 8)
        rate = 8 * len(records) / long.cpu
        yield Row(f"{8 * len(records) / 10**6:.1f} million events, up to {most_live:,} live blocks",
                  f"{rate / 10**6:.1f} million a second", "", "10 million", rate >= TARGET)
        yield Row("peak memory, for an eighth of them and for all",
                  f"{short.peak_mb:.0f} MB, {long.peak_mb:.0f} MB", "", "no growth",
                  long.peak_mb < 1.25 * short.peak_mb)
