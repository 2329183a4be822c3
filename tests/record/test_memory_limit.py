"""Under ulimit -v, whatever fails names that limit and no other cause."""
import resource
from pathlib import Path

from harness import SANITIZED, perf_sf
from recordings import USER, record, service

# A sanitized program cannot start under any such limit.
__test__ = not SANITIZED
MIB = 1 << 20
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
