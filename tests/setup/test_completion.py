"""Completion of values, by pressing Tab in real shells."""
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import profiles
from harness import PERF_SF, ROOT, need_tool, perf_sf, refusal, run

SETUP = {"bash": f". {ROOT}/scripts/setup/completion.bash",
         "zsh": "fpath=($PWD $fpath); autoload compinit; compinit -uD"}
SHELLS = {"bash": "bash --norc", "zsh": "zsh -f"}


@pytest.fixture(params=SHELLS)
def completed(request, tmp_path):
    """Gives the line that the shell makes of some text and a Tab."""
    need_tool(request.param)
    shutil.copy(ROOT / "scripts/setup/completion.zsh", "_perf-sf")
    Path("rc").write_text(SETUP[request.param])

    def tmux(*words):
        run(need_tool("tmux"), "-S", tmp_path / "tmux", *words,
            env={**os.environ, "PATH": f"{PERF_SF.parent}:{os.environ['PATH']}"})

    def complete(text):
        tmux("send-keys", "-l", f"perf-sf {text}\t\x01echo \x05 >line; mv line done\n")
        deadline = time.monotonic() + 60
        while not Path("done").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        line = Path("done").read_text().removeprefix("perf-sf ").strip()
        os.remove("done")
        return line

    tmux("new-session", "-d", "-x", 200, SHELLS[request.param])
    tmux("send-keys", "-l", "set -o emacs; . ./rc; touch ready\n")
    while not Path("ready").exists():
        time.sleep(0.02)
    yield complete
    tmux("kill-server")


def test_tab_completes_values(completed):
    profiles.recording("other")
    for typed, rest in [("export --to spe", "edscope"), ("export --to=callg", "rind"),
                        ("report -s comm,srcf", "ile"), ("report --sort=dso,mis", "predict"),
                        ("record -e cs,task-c", "lock"), ("record --call-graph dw", "arf"),
                        ("script -F comm,symo", "ff"), ("report -i other/perf.d", "ata"),
                        ("report -i other/perf.data -e page", "-faults"),
                        ("report --input=other/perf.d", "ata"), ("record --off-c", "pu")]:
        assert completed(typed) == typed + rest


def values(*words):
    return perf_sf("complete", *words).stdout.splitlines()


def test_processes_and_threads_come_with_their_names():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(b"\n")
        child.stdin.flush()
        child.stdout.readline()
        assert f"{child.pid}\tcat" in values("record", "-p")
        assert f"{child.pid}\tcat" in values("record", "--tid")


def test_what_is_offered_is_accepted():
    profiles.recording(".")
    for command, option in [("report", "--frames"), ("report", "--percentage"), ("report", "-e"),
                            ("report", "--call-graph"), ("export", "--weight")]:
        for value in values(command, option) or [None]:
            perf_sf(command, *(["--to=folded"] if command == "export" else []),
                    *([option, value] if option == "-e" else [f"{option}={value}"]))
    formats = re.search("choose from (.*)", refusal("export", "--to", "none"))[1]
    assert values("export", "--to") == formats.split(", ")
    for option in "--call-graph", "--unwinder":
        for value in values("record", option):
            perf_sf("record", f"{option}={value}", "--help")
    assert values("report", "-i") == values("report", "-e", "absent") == []
