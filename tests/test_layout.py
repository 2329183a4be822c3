"""The tree against Documentation/architecture.md, and the manual against the program."""
import graphlib
import re

import pytest

from harness import ROOT, perf_sf

DOCUMENTATION = ROOT / "Documentation"


def allowed_includes():
    rows = re.findall(r"^\| `(arch|util/[\w-]+)` \|[^|]*\|([^|]*)\|$",
                      (DOCUMENTATION / "architecture.md").read_text(), re.M)
    return {folder: {name if name == "arch" else f"util/{name}"
                     for name in re.findall(r"[\w-]+", names)} for folder, names in rows}


def commands():
    return re.findall(r"^  (\w+) ", perf_sf("--help").stdout, re.M)


def test_the_table_has_every_folder_and_no_cycle():
    table = allowed_includes()
    assert set(table) == {"arch", *(f"util/{path.name}" for path in (ROOT / "util").iterdir())}
    assert len(list(graphlib.TopologicalSorter(table).static_order())) == len(table)


@pytest.mark.parametrize("folder", allowed_includes())
def test_includes_follow_the_table(folder):
    allowed = allowed_includes()[folder] | {folder, "util/base"}
    for source in (ROOT / folder).rglob("*.[ch]"):
        included = re.findall(r'#include ["<](\.\.|arch|builtin|tests|util/[\w-]+)/',
                              source.read_text())
        assert set(included) <= allowed, source


def test_every_option_is_in_the_manual():
    shared_page, missing = (DOCUMENTATION / "perf-sf.md").read_text(), []
    for command in commands():
        assert f"**{command}**" in shared_page
        if command in ("help", "version"):
            continue
        page = (DOCUMENTATION / f"perf-sf-{command}.md").read_text() + shared_page
        usage = perf_sf(command, "--help").stdout
        options = set(re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", usage, re.M)) - {"--usage"}
        missing += [(command, option) for option in options - set(re.findall(r"--[\w-]+", page))]
    assert not missing


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *DOCUMENTATION.glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
