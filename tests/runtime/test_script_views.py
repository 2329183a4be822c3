"""How recordings with script frames are stored and shown."""
import json
import pickle
import re
import shutil
from pathlib import Path

import perfsf
import pytest

from harness import DATA, perf, perf_sf, refusal
from scripts import ALTERNATE, in_the_loop, interpreter
from stacks import Stacks, record_stacks

LOOP = "_PyEval_EvalFrameDefault"


@pytest.fixture(autouse=True)
def recording():
    record_stacks("user", interpreter("system"), "-S", shutil.copy(ALTERNATE, "app.py"), 0.2,
                  options=["-F", 4000])


def test_each_choice_has_its_frames_and_all_samples():
    stacks = {kind: Stacks("--frames", kind) for kind in ("mixed", "all", "script", "native")}
    assert len({each.count() for each in stacks.values()}) == 1
    assert stacks["all"].counts == Stacks().counts
    for kind, between in ("all", f"{LOOP};.*"), ("mixed", ""):
        assert Stacks("--frames", kind, *in_the_loop()).share(
            rf";<module>;main;Parser\.feed;{between}crc32_z$", of="crc32_z$") == 1
    assert stacks["script"].count("crc32|_start") == 0 < stacks["script"].count(r"\[native code\]$")
    assert stacks["native"].count("<module>") == 0 < stacks["native"].count(LOOP)
    assert "not one of mixed" in refusal("report", "--frames", "python")


def test_a_method_is_named_without_its_class():
    assert "Parser.feed" in perf_sf("annotate", "--stdio", "feed").stdout
    assert "Parser.feed" in perf_sf("report", "-g", "none", "-S", "feed").stdout


def test_views_for_people_are_mixed_and_say_so():
    note = "--frames all shows it"
    report = perf_sf("report", "--stdio").stdout
    assert note in report and "Parser.feed" in report and LOOP not in report
    perf_sf("export", "-o", "page.html")
    assert note not in perf_sf("report", "--stdio", "--frames", "all").stdout
    annotated = perf_sf("annotate", "--stdio", "encode")
    assert note in annotated.stdout + annotated.stderr
    assert float(re.search(r"([\d.]+).*hexlify\(DATA\)", annotated.stdout)[1]) > 50
    for command in "report --json", "script", "diff --children perf.data perf.data":
        text = perf_sf(*command.split()).stdout
        assert LOOP in text and "Parser.feed" in text, command


def test_an_edited_script_is_noticed_and_is_no_missing_object():
    assert "app.py" not in perf_sf("buildid-cache", "--missing", "perf.data").stdout
    Path("app.py").write_text("\n" + Path("app.py").read_text())
    assert "is newer than the profile" in perf_sf("annotate", "--stdio", "encode").stdout


def test_kcachegrind_gets_the_source():
    text = perf_sf("export", "--to", "callgrind", "--frames", "mixed", "-o", "-").stdout
    assert re.search(r"^fl=\(\d+\) .*app\.py$", text, re.M) and "Parser.feed" in text


def test_python_gets_them():
    def names(profile):
        return {cost.function.name for cost in profile.functions()}

    profile = perfsf.load("perf.data")
    assert {"encode", LOOP} <= names(pickle.loads(pickle.dumps(profile)))
    assert LOOP not in names(perfsf.load("perf.data", frames="script"))
    with pytest.raises(ValueError, match="not one of"):
        perfsf.load("perf.data", frames="python")
    Path("handler.py").write_text(
        "import json\ndef process_event(event):\n"
        "    print(json.dumps([f.get('sym', {}).get('name') for f in event['callchain']]))\n")
    chains = map(json.loads, perf_sf("script", "-s", "handler.py").stdout.splitlines())
    assert any("encode" in chain and LOOP in chain for chain in chains)


def test_the_recording_is_enough_and_perf_shows_its_native_frames():
    before = Stacks().counts
    Path("app.py").unlink()
    assert Stacks().counts == before
    options = "script", "--no-inline", "-F", "ip"
    assert perf(*options).stdout.split() == perf_sf(*options, "--frames", "native").stdout.split()


def test_files_of_version_2_open_whole():
    stacks = Stacks("-i", shutil.copy(DATA / "format-2.perf.data", "."), "--frames", "script")
    stored = pickle.loads((DATA / "profile-v2.pickle").read_bytes())
    assert stacks.counts == {"python3;<module>;main": 1, "python3;<module>;main;Parser.feed": 4,
                             "python3;<module>;main;encode": 10}
    assert {cost.function.name for cost in stored.functions()} >= {"Parser.feed", "encode"}


def test_script_names_a_sample_without_script_frames():
    stored = DATA / "format-1.perf.data"
    text = perf_sf("script", "-i", stored, "--frames", "script", "-F", "ip,sym")
    assert {line.strip() for line in text.stdout.splitlines() if line} == {
        "ffffffffffffffff [native code]"}
