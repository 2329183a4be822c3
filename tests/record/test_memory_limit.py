"""Under ulimit -v, whatever fails names that limit and no other cause."""
import resource
import struct
from pathlib import Path

from harness import SANITIZED, perf_sf
from recordings import USER, record, service

# A sanitized program cannot start under any such limit.
__test__ = not SANITIZED
MIB = 1 << 20
SHT_SYMTAB, GLOBAL_FUNCTION = 2, 0x12
ADVICE = f"raise ulimit -v, which is {200 * 1024}"


def limited(*arguments, stack=8 * MIB):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (200 * MIB, 200 * MIB))
        resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))
    return perf_sf(*arguments, preexec_fn=limit, check=False)


def test_rings_that_do_not_fit():
    said = limited("record", *USER, "-m", "256M", "true").stderr
    assert "ring" in said and ADVICE in said and "mlock" not in said


def test_a_thread_that_does_not_fit():
    said = limited("record", *USER, "true", stack=256 * MIB).stderr
    assert "thread" in said and ADVICE in said


def test_a_program_that_does_not_fit():
    program = Path("program")
    program.write_bytes(service().read_bytes())
    program.chmod(0o755)
    with program.open("r+b") as file:
        file.truncate(256 * MIB)
    record(*USER, "-N", "./program", "spin", 50)
    said = limited("report", "--stdio").stderr
    assert f"cannot map {program.absolute()}" in said and ADVICE in said


def test_symbols_that_do_not_fit():
    """The file fits, but the table of its five million symbols does not."""
    data = bytearray(service().read_bytes())
    start, count = struct.unpack_from("=Q12xH", data, 0x28)
    header = next(at for at in range(start, start + 64 * count, 64)
                  if struct.unpack_from("=I", data, at + 4) == (SHT_SYMTAB,))
    offset, size = struct.unpack_from("=QQ", data, header + 24)
    symbols = [data[at:at + 24] for at in range(offset, offset + size, 24)]
    function = next(each for each in symbols if each[4] == GLOBAL_FUNCTION and any(each[6:8]))
    table = symbols[0] + function * 5_000_000 + b"".join(symbols[1:])
    data += bytes(-len(data) % 8)
    struct.pack_into("=QQ", data, header + 24, len(data), len(table))
    program = Path("program")
    program.write_bytes(service().read_bytes())
    program.chmod(0o755)
    record(*USER, "-N", "./program", "spin", 50)
    program.write_bytes(data + table)
    assert " main" in perf_sf("script").stdout
    result = limited("script")
    program.unlink()
    assert "out of memory: some names in program are missing" in result.stderr
    assert "(" + str(program.absolute()) in result.stdout and " main" not in result.stdout
