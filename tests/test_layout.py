"""The tree against Documentation/architecture.md, and the manual against the program."""
import graphlib
import re
from collections import defaultdict

import pytest

from harness import ROOT, perf_sf

DOCUMENTATION = ROOT / "Documentation"
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""",
                                re.S)
# These folders of tests hold what the tests use, and no tests.
NOT_TESTS = {"support", "data", "workloads", "bench", "fuzz", "guests", "soak"}


def c_sources(*folders):
    paths = sorted(path for folder in folders for path in (ROOT / folder).rglob("*.[ch]"))
    assert len(paths) > 100
    return [(path.relative_to(ROOT), path.read_text()) for path in paths]


def allowed_includes():
    rows = re.findall(r"^\| `(arch|util/[\w-]+)` \|[^|]*\|([^|]*)\|$",
                      (DOCUMENTATION / "architecture.md").read_text(), re.M)
    return {folder: {name if name == "arch" else f"util/{name}"
                     for name in re.findall(r"[\w-]+", names)} for folder, names in rows}


def commands():
    return re.findall(r"^  ([\w-]+) ", perf_sf("--help").stdout, re.M)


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


def test_no_two_types_share_a_tag():
    places = defaultdict(list)
    for path, text in c_sources("arch", "builtin", "util"):
        code = re.sub(r"__attribute__\(\(.*?\)\)+", "", COMMENT_OR_LITERAL.sub("", text))
        for tag in re.findall(r"\b(?:struct|union|enum)\s+(\w+)\s*\{", code):
            places[tag].append(str(path))
    assert "profile" in places
    assert {tag: paths for tag, paths in places.items() if len(paths) > 1} == {}


def test_only_a_block_comment_ends_on_a_line_of_its_own():
    """A block comment is one whose first line holds only its opening mark."""
    stranded = [f"{path}: {token.splitlines()[0]}"
                for path, text in c_sources("arch", "builtin", "util", "tests")
                for token in COMMENT_OR_LITERAL.findall(text)
                if re.fullmatch(r"/\*[^\n].*\n\s*\*/", token, re.S)]
    assert stranded == []


def test_tests_are_grouped_like_the_code():
    code = {"arch", "builtin", *(path.name for top in ("util", "scripts")
                                 for path in (ROOT / top).iterdir() if path.is_dir())}
    folders = {path.name for path in (ROOT / "tests").iterdir() if path.is_dir()}
    assert folders - code - {"__pycache__"} == NOT_TESTS
    assert [path for name in NOT_TESTS for path in (ROOT / "tests" / name).rglob("test_*")] == []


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


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub derives them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links():
    for page in [ROOT / "README.md", *DOCUMENTATION.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            yield page, (page.parent / path).resolve() if path else page, anchor


def test_links_lead_somewhere():
    assert sum(bool(anchor) for _, _, anchor in links()) > 10
    assert [(page.name, target.name, anchor) for page, target, anchor in links()
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_the_sources_that_the_manual_names_exist():
    named = {path for page in DOCUMENTATION.glob("*.md") for path in re.findall(
        r"`((?:arch|builtin|scripts|tests|util)/[a-z0-9_./-]+)`", prose(page))}
    assert len(named) > 20
    assert [path for path in named if not (ROOT / path).exists()] == []
