"""The terminal UI, driven through tmux."""
import os
import re
import select
import signal
import unicodedata
from pathlib import Path

import pytest

import profiles
from terminals import Terminal
from profiles import ESCAPES_SHOWN, WIDE

CALLS = "fn=main\n1 10\ncfn=leaf\ncalls=42 5\n2 30\nfn=leaf\n5 30\n"


@pytest.fixture
def terminal():
    with Terminal() as terminal:
        yield terminal
    assert not re.search("Sanitizer|runtime error", Path("errors").read_text())


@pytest.fixture(scope="module")
def standard(tmp_path_factory):
    return profiles.recording(tmp_path_factory.mktemp("standard"), lost=7)


@pytest.fixture
def ui(terminal, standard):
    terminal.start("-i", standard)
    terminal.expect("Samples: 100 of event 'cpu-clock'")
    yield terminal
    terminal.press("q")
    terminal.expect_exit()


def test_functions_and_their_trees(ui):
    ui.expect(r"70.00% 0.00% libapp.so \+ main 60.00% 60.00% libapp.so \+ token")
    text = ui.expect(r"\? help")
    assert ESCAPES_SHOWN in text and "samples were lost" in text
    assert ui.tmux("display", "-p", "#{pane_title}") != "title\n"
    ui.press("+")
    ui.expect(r"- main 50.00% 10.00% \S+ \+ parse 20.00% 0.00% \S+ \+ walk 60.00%")
    ui.press("Down", "Down", "+")
    ui.expect(r"(20.00% 0.00% \S+ - walk ){3}20.00% 20.00% \S+ token")
    ui.press("Down", "-", "-", "-")
    ui.expect(r"\+ main 60.00%")
    ui.press("E")
    ui.expect(r"- parse 40.00% 40.00% \S+ token")
    ui.press("C", "o", "b", "e")
    ui.expect(r"bottom-up 60.00% 60.00% \S+ - token 40.00% \S+ - parse 40.00% \S+ main 20.00%")
    ui.press("v")
    ui.expect(r"60.00 ms 60.00 ms \S+ - token")


def test_the_whole_tree_and_searching_it(ui):
    ui.press("T")
    ui.expect(r"Tree, top-down 70.00% 0.00% \S+ \+ main 30.00% 0.00% \S+ \+ work\n\n")
    ui.press("/", "TOK", "Enter")
    ui.expect(r"40.00% 40.00% \S+ token 20.00% 0.00% \S+ \+ walk")
    ui.press("n")
    ui.expect(r"- walk 20.00% 20.00% \S+ token")
    ui.press("/", "nothing", "Enter")
    ui.expect("Not found")
    ui.press("q", "B")
    ui.expect(r"Tree, bottom-up 60.00% 60.00% \S+ \+ token 16.00%")
    ui.press("Escape")


def test_search_callers_and_callees(ui):
    ui.press("/", "parx", "BSpace", "Enter")
    ui.expect(r"50.00% 10.00% \S+ \+ parse", absent="main")
    ui.press("Enter")
    ui.expect("Annotate parse Callers and callees of parse")
    ui.press("Down", "Enter")
    ui.expect(r"50.00% 100.00% \S+ from main 50.00% 100.00% \S+ parse 40.00% 80.00% \S+ to token")
    ui.press("Down", "Enter")
    ui.expect(r"20.00% 33.33% \S+ from walk 40.00% 66.67% \S+ from parse 60.00% 100.00% \S+ token")
    ui.press("q", "q", "Escape", "L", "55", "Enter")
    ui.expect(r"main .*token\n\n")


def test_zooming_and_events(ui):
    ui.press("t")
    ui.expect("70.00% 100 app 30.00% 101 =worker")
    ui.press("Down", "Enter")
    ui.expect(r"Samples: 30 .*Thread: 101(.|\n)*30.00% 0.00% \S+ \+ work", absent="main")
    ui.press("F")
    ui.expect(r"100.00% 0.00% \S+ \+ work")
    ui.press("F", "t", "/", "walk", "Enter", "f", "Escape")
    ui.expect(r"Function: walk(.|\n)*20.00% 20.00% \S+ \+ token", absent="parse")
    ui.press("Escape", "Tab")
    ui.expect(r"Samples: 3 of event 'page-faults'(.|\n)*100.00% 100.00% \S+ \+ parse")
    ui.press("0")
    ui.expect("Samples: 100 of event 'cpu-clock'")


def test_help_and_information(ui):
    ui.press("?")
    ui.expect("Keys Everywhere")
    ui.press("q", "i")
    ui.expect(r"About this profile .*lost \(7 of 110\)(.|\n)*hostname: host")
    ui.press("q")


def test_any_size_of_terminal(ui):
    for columns, rows in ((1, 1), (200, 3), (7, 40), (29, 12)):
        ui.tmux("resize-window", "-x", columns, "-y", rows)
        ui.press("End", "PPage", "E", "C", "?", "q", "/", WIDE, "Escape", "Right", "Left")
    ui.press("End")
    # The prompt, which also shows the name, is gone once the hints are back.
    text = ui.expect(f"\\+ {WIDE[:3]}\n(.|\n)*\\? help")
    line, = [line for line in text.splitlines() if WIDE[0] in line]
    assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) == 28
    ui.tmux("resize-window", "-x", 100, "-y", 30)
    ui.expect(f"main(.|\n)*libapp.so \\+ {WIDE}")


def test_annotation_and_objects_of_a_real_program(terminal):
    terminal.start("-i", profiles.record("perf.data", profiles.phases()))
    terminal.expect("libc.so.6")
    terminal.press("/", "descend", "Enter", "a")
    terminal.expect(r"\d+% 0.00% \d+ depth \? descend\(depth - 1\) : changing")
    terminal.press("q", "/", "changing", "Enter", "a")
    terminal.expect(r"% \d+ SPIN\(SLOWDOWN \* PHASE_MS\); /\* the hot line")
    terminal.press("s")
    terminal.expect(r"% [0-9a-f]+: \w+")
    terminal.press("Tab", "BTab", "H", "Enter", "q", "d", "Escape")
    terminal.expect("Object: phases(.|\n)*steady", absent="libc.so.6")
    terminal.press("q")
    terminal.expect_exit()


def test_a_callgrind_file_from_a_pipe_on_a_monochrome_terminal(terminal):
    terminal.start("-i", "-", before="TERM=vt100", feed=f"cat {profiles.callgrind('in', CALLS)} |")
    terminal.expect(r"Event 'Ir', Total: 40(.|\n)*100.00% 25.00% \S+ \+ main")
    styles = set(re.findall(r"\d+", "".join(re.findall(r"\x1b\[[\d;]*m", terminal.screen("-e")))))
    assert "7" in styles and styles <= {"0", "1", "4", "7", "39", "49"}
    terminal.press("+")
    terminal.expect(r"estimated stacks\) .* - main 75.00% 75.00% \S+ leaf")
    terminal.press("c")
    terminal.expect(r"75.00% 75.00% 42 \S+ to leaf")
    terminal.press("q", "q")
    terminal.expect("restored 0")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_terminal(terminal, standard, number):
    terminal.start("-i", standard)
    terminal.expect("Children", absent="shell text")
    os.kill(int(Path("pid").read_text()), number)
    terminal.expect_exit(128 + number)


def test_it_ends_with_its_terminal_even_if_the_signal_is_ignored(terminal, standard):
    terminal.start("-i", standard, before="; trap '' HUP")
    terminal.expect("Children")
    process = os.pidfd_open(int(Path("pid").read_text()))
    terminal.tmux("kill-server")
    assert select.select([process], [], [], 30)[0]
    os.close(process)


def test_a_terminal_that_cannot_show_it_gets_text(terminal, standard):
    terminal.start("-i", standard, before="TERM=dumb PAGER=cat", size=(100, 200))
    terminal.expect("# Children(.|\n)*restored 0")
