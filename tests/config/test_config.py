"""~/.perfconfig, which perf-sf and stock perf must read alike."""
import os
from pathlib import Path

import pytest

import profiles
from harness import perf, perf_sf, refusal
from recordings import record, service

TEXT = r'''# settings
[report]
    children = false ; a comment
    sort_order =   "comm, dso"   \
        ,sym
[colors] top = "red # not a comment"   default
[help "Sub"]
    text = a\\b \"c\"
[report]
    percent-limit = 1
    percent-limit = 2
'''


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / ".perfconfig"


def listed(tool):
    return sorted(tool("config", "-l").stdout.splitlines())


@pytest.mark.parametrize("saved", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.strip()])
def test_the_syntax_is_that_of_perf(settings, saved):
    settings.write_text(TEXT)
    theirs = listed(perf)
    settings.write_bytes(saved.encode())
    assert listed(perf_sf) == theirs and len(theirs) == 5
    assert perf_sf("config", "report.percent-limit").stdout == "report.percent-limit=2\n"


def test_a_change_keeps_the_comments_and_the_link(settings):
    Path("real").write_text(TEXT)
    settings.symlink_to("real")
    before = set(listed(perf))
    perf_sf("config", "report.children=true", "colors.new= a \"b\" \\ #", "stat.big-num=0")
    assert set(listed(perf)) ^ before == {"report.children=false", "report.children=true",
                                          "colors.new= a \"b\" \\ #", "stat.big-num=0"}
    assert settings.is_symlink() and "children = true ; a comment" in settings.read_text()
    assert "SECTION.NAME" in refusal("config", "children=1")


def test_settings_are_options_that_the_command_line_overrides(settings, tmp_path):
    path = profiles.recording(tmp_path)
    report = ("report", "-i", path, "--stdio", "-g", "none")
    plain, by_options = (perf_sf(*report, *more).stdout
                         for more in (["-s", "sym"], ["--no-children", "-s", "dso"]))
    settings.write_text("[report]\nchildren = no\nsort_order = dso\n")
    assert perf_sf(*report).stdout == by_options != plain
    assert perf_sf(*report, "--children", "-s", "sym").stdout == plain


def test_the_cache_and_the_call_graph_of_record(settings):
    settings.write_text("[buildid]\ndir = ~/cache\n[call-graph]\nrecord-mode = dwarf\n")
    record(service(), "spin", 50)
    assert list(Path("cache/.build-id").iterdir()) and not Path(".debug").exists()
    assert "STACK_USER" in perf("evlist", "-v", "-i", "perf.data").stdout


def test_faults_name_their_line(settings):
    settings.write_text("[report]\n\npercent-limit = many\n")
    assert f"{settings}:3: report.percent-limit:" in refusal("report")
    settings.write_text("[a]\nb = 1\nc = \"open\nd = 2\n")
    result = perf_sf("config")
    assert result.stdout == "a.b=1\n" and ":3: expected a closing quote" in result.stderr
    assert ":3:" in refusal("config", "a.b=2") and "b = 1" in settings.read_text()


def test_the_environment_chooses_the_file(settings):
    settings.write_text("[a]\nb = 1\n")
    Path("other").write_text("[a]\nb = 2\n")
    for variables in ({"PERF_CONFIG": "other"}, {"PERF_CONFIG": "/dev/null"},
                      {"PERF_CONFIG_NOGLOBAL": "1"}):
        result = perf_sf("config", env={**os.environ, **variables})
        assert (result.stdout, result.stderr) == ("a.b=2\n" * ("other" in variables.values()), "")


def test_settings_of_the_text_leave_the_terminal_ui(settings, tmp_path):
    path = profiles.recording(tmp_path)
    by_options = perf_sf("report", "-i", path, "-s", "sym", "-g", "folded,25,callee").stdout
    settings.write_text("[report]\nsort_order = sym\n"
                        "[call-graph]\nprint-type = folded\nthreshold = 25\norder = callee\n")
    assert perf_sf("report", "-i", path).stdout == by_options
    assert "needs a terminal" in refusal("report", "-i", path, "--tui")
