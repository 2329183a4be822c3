"""memprof on millions of events. LuaJIT's own parser is in no distribution, so there is no peer."""
import random

from harness import PERF_SF
from luajit import (ALLOC, CFUNC, END, FREE, INT, LFUNC, REALLOC, TRACE, prologue, random_events,
                    record)
from measure import Row, measure, measure_each

TARGET = 10**7
CHUNK, HEAP, CODE = 0x1000, 0x7f0000000000, 0x550000000000


def one_round(most_live):
    """Events that end with every block freed, so that they can follow themselves."""
    records, live = [], {}
    for data, _, old, new, size in random_events(random.Random(1), 10**6, most_live):
        records.append(data)
        live.pop(old, None)
        live.update({new: size} if new else {})
    return records + [record(INT | FREE, *block) for block in live.items()]


def write_events(path, records):
    with open(path, "wb") as file:
        file.write(prologue(record(0, CHUNK, b"@app.lua", 0)))
        file.writelines(records)
        file.write(END)
    return path


def usage(records, rounds):
    return measure(PERF_SF, "memprof", "-i", write_events("events", [b"".join(records)] * rounds))


def shuffled(count):
    return random.Random(1).sample(range(count), count)


def events(count):
    return [b"".join(data for data, *_ in random_events(random.Random(1), 10**5, 1000))] * (
        count // 10**5)


def live_blocks(count):
    yield from (record(LFUNC | ALLOC, CHUNK, n % 40, HEAP + 48 * n, 40) for n in range(count))
    yield from (record(INT | FREE, HEAP + 48 * n, 40) for n in shuffled(count))


def lines(count):
    return (record(LFUNC | ALLOC, CHUNK, n, HEAP + 48 * n, 40) for n in shuffled(count))


def pairs_of_lines(count):
    """Each line resizes the blocks of each other line."""
    side = round(count ** 0.5)
    for n in shuffled(side * side):
        yield record(LFUNC | ALLOC, CHUNK, n // side, HEAP, 40)
        yield record(LFUNC | REALLOC, CHUNK, n % side, HEAP, 40, HEAP, 80)


def with_symbols(count, source, symbol, place):
    """Each symbol comes just before a block that it allocates, and the collector frees half."""
    for n in shuffled(count):
        yield record(source, *symbol(n)) + record(source | ALLOC, *place(n), HEAP + 48 * n, 40)
    yield from (record(INT | FREE, HEAP + 48 * n, 40) for n in range(0, count, 2))


def lua_functions(count):
    return with_symbols(count, LFUNC, lambda n: (CODE + 96 * n, b"@lib/module%d.lua" % n, 1),
                        lambda n: (CODE + 96 * n, 2))


def reloads_of_one_function(count):
    return with_symbols(count, LFUNC, lambda n: (CODE, b"@job.lua", 1), lambda n: (CODE, 2))


def source_texts(count):
    return with_symbols(count, LFUNC, lambda n: (CODE, b"local n = %d\nreturn {n}" % n, 0),
                        lambda n: (CODE, 2))


def c_symbols(count):
    return with_symbols(count, CFUNC, lambda n: (CODE + 96 * n, b"function_%d" % n),
                        lambda n: (CODE + 96 * n + 8,))


def traces(count):
    return with_symbols(count, TRACE, lambda n: (n + 1, CHUNK, n % 40), lambda n: (n + 1,))


SHAPES = {events: 10**7, live_blocks: 2 * 10**6, lines: 500000, pairs_of_lines: 10**6,
          lua_functions: 500000, reloads_of_one_function: 500000, source_texts: 500000,
          c_symbols: 500000, traces: 500000}


def growth(shape, count):
    small, large = measure_each(*((PERF_SF, "memprof", "-i", write_events(name, shape(size)))
                                  for name, size in (("small", count // 10), ("large", count))))
    ratio = large.cpu / small.cpu
    return Row(f"{count:,} {shape.__name__.replace('_', ' ')}",
               f"{ratio:.1f} times: {large.cpu:.2f} s, {large.peak_mb:.0f} MB",
               f"a tenth: {small.cpu:.3f} s, {small.peak_mb:.0f} MB", "11 times",
               ratio <= 11 and large.peak_mb <= 11 * small.peak_mb)


def rows():
    for most_live in (10**4, 15 * 10**4):
        records = one_round(most_live)
        short, long = usage(records, 1), usage(records, 8)
        rate = 8 * len(records) / long.cpu
        yield Row(f"{8 * len(records) / 10**6:.1f} million events, up to {most_live:,} live blocks",
                  f"{long.cpu:.2f} s: {rate / 10**6:.1f} million a second", "",
                  "10 million", rate >= TARGET)
        yield Row("peak memory, for an eighth of them and for all",
                  f"{short.peak_mb:.0f} MB, {long.peak_mb:.0f} MB", "", "no growth",
                  long.peak_mb < 1.25 * short.peak_mb)
    yield from (growth(shape, count) for shape, count in SHAPES.items())
