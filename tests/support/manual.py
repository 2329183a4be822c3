"""The examples in the manual's pages."""
import re
from collections import namedtuple

from harness import ROOT

DOCUMENTATION = ROOT / "Documentation"
Command = namedtuple("Command", "line shown")
Edit = namedtuple("Edit", "path old new")


def commands(block):
    """A command follows "$ " and goes on after "> ". The other lines are what it prints."""
    return [Command(line.replace("\n> ", "\n"), shown) for line, shown in
            re.findall(r"(?m)^\$ (.*(?:\n> .*)*)\n((?:(?!\$ ).*\n)*)", block)]


def edit(block):
    """The first line names the file, and the rest is one hunk."""
    heading, *lines = block.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    return Edit(heading.split()[1], old, new)


def steps(page):
    """The commands of a page's console blocks and the edits of its diff blocks, in order."""
    blocks = re.findall(r"(?s)```(console|diff)\n(.*?)```", (DOCUMENTATION / page).read_text())
    return [step for kind, block in blocks
            for step in (commands(block) if kind == "console" else [edit(block)])]
