"""A newcomer's mistakes get advice, and following it works."""
import shutil

from harness import perf_sf, refusal
from recordings import record, service


def test_reading_before_recording():
    for command in "report", "annotate", "script", "archive", "evlist":
        assert "make a recording with perf-sf record" in refusal(command)
    assert "perf-sf record" not in refusal("report", "-i", "absent")
    record(service(), "spin", 50)
    assert "record a second time" in refusal("diff")
    record(service(), "spin", 50)
    assert "spin" in perf_sf("diff").stdout


def test_a_program_in_the_current_folder():
    assert "No such file" in refusal("record", "my-service")
    shutil.copy(service(), "my-service")
    assert refusal("record", "my-service").endswith("write ./my-service\n")
    record("./my-service", "spin", 0)


def test_a_function_that_is_not_in_the_profile():
    record(service(), "spin", 50)
    assert "perf-sf query list functions" in refusal("annotate", "spinn")
    assert "spin\t" in perf_sf("query", "list", "functions").stdout


def test_a_mistake_in_an_option_is_told_the_right_form():
    record(service(), "spin", 50)
    for words, advice in {
        "record --heap 1 -- true": "write --heap=1\n",
        "record --switch-output 10s true": "write --switch-output=10s\n",
        "record --offcpu true": "'--offcpu'; --help shows",
        "report -e live_bytes": "live_bytes needs a recording made with --heap",
        "report --time 20-100": "20%-100%",
        "export -o f.svg": "perf-sf: -o: the name 'f.svg' implies no format",
    }.items():
        said = perf_sf(*words.split(), check=False)
        assert said.returncode and advice in said.stderr and said.stderr.count("\n") == 1, words
