"""Writes LuaJIT profiles, in the current versions of their streams."""
END = b"\x80"
ALLOC, FREE, REALLOC = 1, 2, 3
INT, LFUNC, CFUNC, TRACE = 4, 8, 12, 16


def record(header, *fields):
    data = bytearray([header])
    for field in fields:
        value = len(field) if isinstance(field, bytes) else field
        while value > 127:
            data.append(value & 127 | 128)
            value >>= 7
        data.append(value)
        data += field if isinstance(field, bytes) else b""
    return bytes(data)


def prologue(*symbols, events=b"ljm\3"):
    return b"ljs\3\0\0\0" + b"".join(symbols) + END + events + bytes(3)


def random_events(chance, count, most_live):
    """Yields (record, line, old address, new address, new size) for the chunk at 0x1000."""
    live, spare = [], [0x40000000 + 48 * n for n in range(most_live + 1)]
    for _ in range(count):
        kind = chance.choice([ALLOC, ALLOC, ALLOC, FREE, FREE, REALLOC]) if live else ALLOC
        kind = FREE if len(live) == most_live else kind
        line, old, new = chance.randint(1, 40), (), ()
        if kind != FREE:
            new = spare.pop(), chance.randint(1, 300)
        if kind != ALLOC:
            index = chance.randrange(len(live))
            live[index], live[-1] = live[-1], live[index]
            old = live.pop()
            spare.append(old[0])
        live += [new] if new else []
        where = (INT | kind,) if kind == FREE else (LFUNC | kind, 0x1000, line)
        yield record(*where, *old, *new), line, old and old[0], *(new or (0, 0))
