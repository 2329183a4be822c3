"""evlist, buildid-list and -D against stock perf, and what is handed over to it."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import PERF_SF, need_tool, perf, perf_sf, refusal, run
from recordings import record, service


@pytest.fixture(scope="module", params=[perf, perf_sf])
def recording(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "perf.data"
    request.param("record", "-o", path, "-g", "-e", "{cpu-clock:u,cs:u},faults/period=9/u",
                  service(), "spin", 50)
    return path


@pytest.mark.parametrize("command", ["evlist", "evlist -v", "evlist -F", "evlist -g",
                                     "buildid-list", "buildid-list -H"])
def test_lists_equal_those_of_perf(recording, command):
    """perf has no name for the bit of TRANSACTION."""
    ours, theirs = (tool(*command.split(), "-i", recording).stdout.replace("|TRANSACTION", "")
                    .splitlines() for tool in (perf_sf, perf))
    assert sorted(ours) == sorted(theirs) != []


@pytest.mark.parametrize("options", [["-k"], ["-i", PERF_SF]])
def test_the_build_id_of_the_kernel_and_of_a_file(options):
    assert perf_sf("buildid-list", *options).stdout == perf("buildid-list", *options).stdout != ""


@pytest.mark.parametrize("command", ["script", "report"])
def test_the_dump_has_the_records_of_perf(recording, command):
    pattern = (r"^(\d+) \w+ (\[\w+\]: PERF_RECORD_(?:SAMPLE|MMAP2|COMM|EXIT).*"
               r"(?:\n\.\.\.[. ][^t].*)*)")
    ours, theirs = (re.findall(pattern, tool(name, "-D", "-i", recording).stdout, re.M)
                    for tool, name in ((perf_sf, command), (perf, "report")))
    assert sorted(ours) == sorted(theirs) and len(ours) > 10


def test_the_scripts_of_perf_that_are_exports(recording):
    folded = perf_sf("script", "report", "stackcollapse", "-i", recording).stdout
    assert folded == perf_sf("export", "--to", "folded", "-i", recording).stdout != ""
    perf_sf("script", "-i", recording, "report", "flamegraph")
    assert "<canvas" in Path("flamegraph.html").read_text()


def test_options_of_record_as_scripts_spell_them():
    said = record("-F 99", "-e cycles:u", "-z=3", "--aio", "--proc-map-timeout", 9, "-v", service(),
                  "spin", 100).stderr
    name, attributes = perf("evlist", "-v", "-i", "perf.data").stdout.splitlines()[0].split(": ", 1)
    assert "sample_freq }: 99," in attributes and f"{name}: " in said
    assert name == "cycles:u" or (name == "cpu-clock:u" and "cpu-clock instead" in said)
    assert "level = 3" in perf("report", "--header-only", "-i", "perf.data").stdout


def impostor(kind, folder):
    """A "perf" that is really perf-sf."""
    path = Path(folder, "perf")
    path.parent.mkdir()
    if kind == "link":
        path.symlink_to(PERF_SF)
    elif kind == "copy":
        shutil.copy(PERF_SF, path)
    else:
        path.write_text(f'#!/bin/sh\n{PERF_SF} --no-pager "$@"\n')
        path.chmod(0o755)
    return str(path.parent.absolute())


def test_other_commands_go_to_stock_perf_past_any_impostor():
    folders = [impostor(kind, kind) for kind in ("link", "copy", "script")]
    words = ("bench", "syscall", "basic", "-l", 10)
    stock = os.path.dirname(need_tool("perf"))
    result = run("link/perf", *words, env={**os.environ, "PATH": ":".join([*folders, stock])})
    assert "Executed 10 getppid() calls" in result.stdout
    assert result.stderr == "perf-sf: handing 'bench' to stock perf\n"
    result = run("link/perf", *words, env={**os.environ, "PATH": ":".join(folders)}, check=False)
    assert result.returncode == 2 and "'bench' needs stock perf" in result.stderr
    assert "not a command" in refusal("recrod")


def test_features_of_perf_alone_go_there_too():
    said = perf_sf("stat", "record", "-o", "perf.data", "-e", "faults:u", "true").stderr
    assert said.startswith("perf-sf: handing 'stat record' to stock perf\n")
    assert "faults:u" in perf_sf("stat", "report", "-i", "perf.data").stderr


def test_no_pager(recording, tmp_path):
    def is_paged(*words):
        command = " ".join(map(str, [PERF_SF, *words, "script", "-i", recording]))
        return "paged:" in run(need_tool("script"), "-qc", command, "/dev/null", env={
            **os.environ, "PAGER": "sed s/^/paged:/", "HOME": str(tmp_path)}).stdout

    assert is_paged() and not is_paged("--no-pager")
    Path(".perfconfig").write_text("[pager]\nscript = off\n")
    assert not is_paged()


def test_the_version_names_each_cpu_that_has_the_in_kernel_unwinder():
    assert re.search("in-kernel unwinding +x86_64, aarch64;", perf_sf("version").stdout)
