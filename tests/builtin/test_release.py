"""What version 0.1.0 offered and stored still works.

interface.txt lists its commands, options, values and Python names. That version also wrote the
other files, from one run of a program without a build-id that names generated code in a map file.
"""
import ast
import pickle
import re
import shutil
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from harness import DATA, ROOT, perf_sf
import perfsf

pytestmark = pytest.mark.filterwarnings("ignore::perfsf.ProfileWarning")
RELEASE = DATA / "release-0.1.0"
HANDLER_LIBRARY = ROOT / "scripts/python/Perf-Trace-Util/lib/Perf/Trace"


def listed(kind):
    """The words after the first, for each line that starts with `kind`."""
    lines = [line.split() for line in (RELEASE / "interface.txt").read_text().splitlines()]
    found = [words[1:] for words in lines if words[:1] == [kind]]
    assert found
    return found


def options_in(help_text):
    """Spells them as in "-F,--freq=", with "[=" at the end if the value may be left out."""
    options = set()
    for spelling in re.findall(r"^ {2,6}((?:-\S+, )*-\S+(?: [A-Z]+\b(?= {2}))?)", help_text, re.M):
        value = "[=" if re.search(r"(^| )-[\w-]+\[=?", spelling) else \
            "=" if re.search(r"=| [A-Z]", spelling) else ""
        options.add(",".join(re.findall(r"(?:^|, )(-[\w?-]+)", spelling)) + value)
    return options


def names_in(path):
    """The public names of a module, each with its parameters or, for a tuple, its fields."""
    names = {}

    def visit(body, prefix):
        for node in body:
            target = node.targets[0] if isinstance(node, ast.Assign) else \
                getattr(node, "target", None)
            name = getattr(node, "name", None) or getattr(target, "id", "_")
            if name.startswith("_") and not name.endswith("__"):
                continue
            names[prefix + name] = []
            if isinstance(node, ast.FunctionDef):
                ordered = node.args.posonlyargs + node.args.args
                names[prefix + name] = [each.arg for each in ordered] + \
                    [f"{each.arg}=" for each in node.args.kwonlyargs]
            elif isinstance(node, ast.ClassDef):
                if "NamedTuple" in map(ast.unparse, node.bases):
                    names[prefix + name] = [each.target.id for each in node.body
                                            if isinstance(each, ast.AnnAssign)]
                else:
                    visit(node.body, f"{prefix}{name}.")

    visit(ast.parse(path.read_text()).body, f"{path.stem}.")
    return names


def test_each_command_takes_its_options():
    for command, *options in listed("command"):
        shown = options_in(perf_sf(command, "--help").stdout)
        for option in options:
            spellings = set(option.split(",")[:-1])
            assert any(each.split(",")[-1] == option.split(",")[-1] and
                       spellings <= set(each.split(",")) for each in shown), (command, option)
    for command, *options in listed("unlisted"):
        perf_sf(command, *options, "--help")
    for command, *actions in listed("actions"):
        usage = perf_sf(command, "--help").stdout
        assert set(actions) <= set(re.findall(r"\[OPTION\.\.\.\] (\w+)", usage))


def test_each_value_and_shipped_script_is_known():
    for command, option, *values in listed("values"):
        assert set(values) <= set(perf_sf("complete", command, option).stdout.split())
    shipped = {line.split()[0] for line in perf_sf("script", "-l").stdout.splitlines() if line}
    assert set(*listed("scripts")) <= shipped


def test_each_python_name_has_its_parameters():
    """Another test holds the module to its stub."""
    names = names_in(ROOT / "util/python/module/perfsf.pyi")
    for path in HANDLER_LIBRARY.glob("*.py*"):
        names.update(names_in(path))
    for name, *parameters in listed("python"):
        ordered = [each for each in parameters if not each.endswith("=")]
        assert names[name][:len(ordered)] == ordered, name
        assert {each.rstrip("=") for each in parameters} <= \
            {each.rstrip("=") for each in names[name]}, name
        if name.startswith("perfsf."):
            owner, _, member = name.removeprefix("perfsf.").rpartition(".")
            assert hasattr(getattr(perfsf, owner) if owner else perfsf, member), name


def test_an_archive_prints_as_it_did():
    printed = perf_sf("script", "-i", RELEASE / "archive.tar", "-f", "-F", "+srcline").stdout
    assert printed == (RELEASE / "script.txt").read_text()


def test_a_recording_finds_its_files_in_the_cache():
    """An archive's entries have the names that they had in the cache."""
    with tarfile.open(RELEASE / "archive.tar") as archive:
        for entry in archive:
            Path(entry.name).parent.mkdir(parents=True, exist_ok=True)
            Path(entry.name).write_bytes(archive.extractfile(entry).read())
    shutil.copy("perf.data", "later.data")
    printed = perf_sf("script", "-i", "later.data", "--buildid-dir", Path.cwd(), "-F", "+srcline")
    assert printed.stdout == (RELEASE / "script.txt").read_text()


def self_by_line(lines):
    costs = Counter()
    for cost in lines:
        costs[cost.file, cost.line] += cost.self
    return costs


@pytest.mark.parametrize("source", ["profile.pickle", "archive.tar"])
def test_a_stored_profile_gives_the_answers_that_it_gave(source):
    events, functions, lines, stacks, _ = pickle.loads((RELEASE / "answers.pickle").read_bytes())
    profile = pickle.loads((RELEASE / source).read_bytes()) if source.endswith("pickle") else \
        perfsf.load(RELEASE / source, lines=True, force=True)
    assert (profile.events, profile.functions(), profile.stacks()) == (events, functions, stacks)
    assert self_by_line(profile.lines()) == self_by_line(lines) and len(stacks) == 3
