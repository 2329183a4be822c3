"""The directories that perf record --threads writes."""
import random
import shutil
from pathlib import Path

import pytest

from harness import compiled, perf, perf_sf, refusal
from perfdata import COMPRESSED, Recording

import perfsf

DIR_FORMAT, ID_INDEX = 24, 69


def lines(tool, path):
    return tool("script", "-i", path, "--ns", "-G", "-F", "comm,tid,time,ip,sym").stdout.split("\n")


@pytest.mark.parametrize("options", [["--threads"], ["--threads=package", "-z"]])
def test_a_directory_of_perf(options):
    program = compiled("gcc", "-O1", "-g", "spin-inlined.c", name="spin")
    perf("record", *options, "-N", "-e", "cpu-clock:u", "-F", 1000, "-o", "perf.data",
         "--call-graph", "dwarf,1024", "--", "sh", "-c", f"{program} & {program} 100000000; wait")
    expected = lines(perf, "perf.data")
    assert len(expected) > 20 and lines(perf_sf, "perf.data") == expected
    assert perfsf.load("perf.data").event().samples == len(expected) - 1
    for command in "report", "report --header-only", "annotate", "diff perf.data perf.data":
        assert "cpu-clock" in perf_sf(*command.split()).stdout

    perf_sf("export", "-o", "chains.data")
    perf_sf("archive", "perf.data/")
    perf_sf("archive", "-o", "again.tar", "perf.data.tar")
    shutil.rmtree("perf.data")
    assert lines(perf, "chains.data") == lines(perf_sf, "again.tar") == expected


def write_directory(order="<", compressed=False):
    """Three files, of which one has two rings. The mapping that all need is in the last."""
    times = list(range(10, 3010))
    random.Random(1).shuffle(times)
    Path("perf.data").mkdir()
    header = Recording(order)
    header.features[DIR_FORMAT] = header.pack("Q", 1)
    header.comm(0, 7, "seven")
    header.save("perf.data/data")
    for number in range(10):
        Path(f"perf.data/data.{number}").touch()
    for number, rings in (0, [times[:900], times[900:2000]]), (2, [times[2000:]]), (10, []):
        part = Recording(order)
        if not rings:
            part.mmap(5, 7, 0x10000, 0x4000, "/no/program")
        for time in (time for ring in rings for time in sorted(ring)):
            part.sample(time, 7, [0x10000 + time])
        if compressed:
            part.compress(COMPRESSED, 1000)
        Path(f"perf.data/data.{number}").write_bytes(b"".join(part.records))


@pytest.mark.parametrize("order, compressed", [("<", False), (">", False), ("<", True)])
def test_the_files_are_merged_by_time(order, compressed):
    write_directory(order, compressed)
    assert [(sample.time, sample.function.object) for sample in perfsf.samples("perf.data")] == [
        (time, "program") for time in range(10, 3010)]


def test_damage_ends_only_its_own_file():
    write_directory()
    Path("perf.data/data.0").write_bytes(Path("perf.data/data.0").read_bytes()[:-8])
    result = perf_sf("script", "-G", "-F", "time")
    assert "data.0 is cut short" in result.stderr and len(result.stdout.splitlines()) == 2999


def test_a_cut_file_cannot_pass_a_gate():
    write_directory()
    shutil.copytree("perf.data", "cut")
    gate = "diff", "--fail-if", "total>50%", "perf.data"
    perf_sf(*gate, "cut")
    Path("cut/data.2").write_bytes(Path("cut/data.2").read_bytes()[:-8])
    result = perf_sf(*gate, "cut", check=False)
    assert result.returncode == 1 and "cut is cut short" in result.stderr


def test_what_is_not_a_whole_directory():
    write_directory()
    assert "give the directory" in refusal("report", "-i", "perf.data/data")
    assert "holds no recording" in refusal("report", "-i", ".")


@pytest.mark.parametrize("number", [0, 2, 9])
def test_a_gap_in_the_numbers_is_reported(number):
    write_directory()
    assert "lacks" not in perf_sf("script").stderr
    shutil.copytree("perf.data", "whole")
    Path(f"perf.data/data.{number}").unlink()
    assert f"perf.data lacks its file data.{number}," in perf_sf("script").stderr
    result = perf_sf("diff", "--fail-if", "total>50%", "whole", "perf.data", check=False)
    assert result.returncode == 1 and "perf.data is cut short" in result.stderr


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("rings", [11, 12])
def test_the_index_of_rings_shows_that_the_last_file_is_missing(order, rings):
    write_directory(order)
    header = Recording(order)
    header.features[DIR_FORMAT] = header.pack("Q", 1)
    header.add(ID_INDEX, header.pack("Q", rings) + b"".join(
        header.pack("4Q", 1, ring, ring, 7) for ring in range(rings)))
    header.save("perf.data/data")
    assert ("lacks its file data.11," in perf_sf("script").stderr) == (rings == 12)


def test_a_whole_directory_of_perf_lacks_nothing():
    perf("record", "--threads", "-N", "-e", "cpu-clock:u", "-o", "perf.data", "true")
    assert "lacks" not in perf_sf("script").stderr
