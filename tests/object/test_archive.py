"""An archive holds a recording and every file that its names need."""
import json
import os
import re
from pathlib import Path

import pytest

import perfdata
from harness import PERF_SF, SANITIZED, perf_sf, python, refusal, run
from names import build, install, perf_record, record

pytestmark = pytest.mark.usefixtures("cache")


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_an_archive_needs_nothing_else(ids, cache):
    program = build(f"-Wl,--build-id={ids}")
    run("objcopy", "--only-keep-debug", program, "spin.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=spin.debug", program, "spin")
    perf_record("./spin", options=["-N", "-F", "1000", "--call-graph", "dwarf"])
    fields = ("-F", "ip,sym,dso,srcline")
    expected = perf_sf("script", *fields).stdout
    assert "symbols-spin.c:" in expected and "__libc_start_call_main" in expected
    perf_sf("archive", "perf.data", "-o", "packed")
    assert Path("packed").stat().st_mode & 0o777 == 0o600
    assert run("tar", "-xOf", "packed", "perf.data", text=False).stdout == \
        Path("perf.data").read_bytes()

    for path in ("spin", "spin.debug", "perf.data"):
        os.unlink(path)
    assert perf_sf("script", "-i", "packed", "--symfs", "/nowhere", *fields).stdout == expected
    piped = run("sh", "-c", f"cat packed | {PERF_SF} script -i - {' '.join(fields)}")
    assert piped.stdout == expected
    assert " shl " in perf_sf("annotate", "-i", "packed", "hot").stdout
    perf_sf("archive", "packed", "-o", "again")
    assert Path("again").read_bytes() == Path("packed").read_bytes()


def test_bad_archives_and_requests_are_refused():
    recording = perfdata.Recording()
    recording.mmap(1, 7, 0x10000, 4096, "/no/such/program")
    recording.sample(2, 7, [0x10000])
    recording.save()
    assert "/no/such/program was not found" in perf_sf("archive").stderr
    whole = Path("perf.data.tar").read_bytes()
    for content, cause in [(whole[:1600], "cut short"),
                           (whole[:1030] + b"X" + whole[1031:], "damaged at offset 1024"),
                           (whole[:512] + b"9" + whole[513:], "unknown version")]:
        Path("bad.tar").write_bytes(content)
        assert cause in refusal("script", "-i", "bad.tar")
    refusal("archive", "-o", "perf.data")
    assert Path("perf.data").read_bytes() == recording.as_file()
    Path("text").write_text("events: Ir\nfn=main\n1 2\n")
    refusal("archive", "text")
    assert not Path("text.tar").exists()


def test_a_merged_profile_takes_code_from_the_input_that_has_it():
    install(build())
    record("./spin", options=["-N"])
    perf_sf("archive", "-o", "spin.tar")
    os.remove("spin")
    for first, second in [("perf.data", "spin.tar"), ("spin.tar", "perf.data")]:
        text = perf_sf("annotate", "--json", "hot", "-i", first, "-i", second).stdout
        hot, = json.loads(text)["functions"]
        assert any(row["text"].startswith("ret") for row in hot["instructions"])


def test_a_profile_keeps_its_archive_and_a_pickle_finds_the_file():
    """The export moves callers to the start of their calls, which takes the machine code."""
    install(build())
    record("./spin", options=["-N", "-g"])
    perf_sf("archive", "-o", "spin.tar")
    python("-c", """if True:
        import os, pickle, perfsf
        profile = perfsf.merge([perfsf.load("spin.tar")])
        os.remove("spin.tar")
        pickle.loads(pickle.dumps(profile)).export("found", "callgrind")
        os.remove("spin")
        profile.export("kept", "callgrind")
        pickle.loads(pickle.dumps(profile)).export("missing", "callgrind")""")
    found, kept, missing = (re.findall(r"^(?:0x|[-+*]).*", Path(name).read_text(), re.M)
                            for name in ("found", "kept", "missing"))
    assert kept == found != missing


def test_a_loaded_profile_does_not_hold_the_recording_in_memory():
    recording = perfdata.Recording()
    recording.mmap(1, 7, 0x400000, 0x4000, build())
    for _ in range(8000):
        recording.sample(2, 7, [0x401000] * 1000)
    perf_sf("archive", recording.save(), "-o", "big.tar")
    assert os.path.getsize("big.tar") > 60 << 20
    program = """if True:
        import sys, perfsf
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        before = resident()
        profile = perfsf.load(sys.argv[1], jobs=1)
        print(resident() - before)"""
    for path, piped in [("big.tar", b""), ("-", Path("big.tar").read_bytes())]:
        growth = int(python("-c", program, path, input=piped, text=False).stdout)
        assert SANITIZED or growth < 20 << 20
