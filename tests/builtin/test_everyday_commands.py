"""With perf-sf installed as perf, everything in the list works that stock perf can run here."""
import os

import pytest

import everyday


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    os.chdir(tmp_path_factory.mktemp("everyday"))
    return everyday.record_for_readers()


@pytest.mark.parametrize("section, line", [
    pytest.param(section, line, id=line,
                 marks=[pytest.mark.guest_only] * (section == "whole machine"))
    for section, line in everyday.commands()])
def test_command(section, line, recording):
    result = everyday.attempt(line, recording=recording if section == "after recording" else None)
    if section == "hardware" and result.returncode and everyday.attempt(line, False).returncode:
        pytest.skip("stock perf lacks the hardware for it too")
    assert result.returncode == 0, result.stderr
    if section in ("alone", "after recording", "handed over"):
        assert ("to stock perf" in result.stderr) == (section == "handed over")
