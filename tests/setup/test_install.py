"""What a user gets from make install, make deb and pip, away from the checkout."""
import os
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness import (NOBODY, NOBODY_OPTIONS, ROOT, WORKLOADS, lacking, need_root, need_tool,
                     perf_sf, refusal, run)

HANDLER = """
count = 0
def process_event(sample):
    global count
    count += len(sample["callchain"]) > 3
def trace_end():
    print("deep samples:", count)
"""


def make(*arguments):
    """Always the plain build, whatever make runs the tests."""
    environment = {name: value for name, value in os.environ.items()
                   if name in ("PATH", "HOME", "RUSTUP_HOME")}
    return run("make", "-C", ROOT, f"PYTHON={sys.executable}", *arguments, env=environment,
               timeout=600)


def files_under(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def package():
    """The package, and a folder that anyone can reach with its contents."""
    need_tool("dpkg-shlibdeps")
    make("deb")
    version = perf_sf("--version").stdout.split()[2]
    (path,) = (ROOT / "build").glob(f"perf-sf_{version}_*.deb")
    with tempfile.TemporaryDirectory(prefix="unpacked-") as folder:
        run("dpkg-deb", "-x", path, folder)
        yield path, Path(folder)


@pytest.mark.parametrize("variable", ["PREFIX", "prefix"])
def test_install_honours_prefix_and_destdir_and_uninstall_undoes_it(tmp_path, variable):
    stage = tmp_path / "staging area"
    make("install", f"DESTDIR={stage}", f"{variable}=/opt/sf")
    installed = files_under(stage)
    assert all(path.startswith("opt/sf/") for path in installed)
    for wanted in ("bin/perf-sf", "man1/perf-sf-record.1", "completions/perf-sf", "/_perf-sf",
                   "site-packages/perfsf-stubs/__init__.pyi", "scripts/python/hot-lines.py",
                   "doc/perf-sf/tutorial.md", "doc/perf-sf/examples/spell.py"):
        assert any(path.endswith(wanted) for path in installed), wanted
    make("uninstall", f"DESTDIR={stage}", f"{variable}=/opt/sf")
    assert files_under(stage) == set()


def test_the_package_depends_on_what_it_loads(package):
    depends = run("dpkg-deb", "-f", package[0], "Depends").stdout
    for name in ("libdw1", "libbpf1", "libglib2.0-0", "libpython3", "python3 (>=", "libcapstone"):
        assert name in depends


def test_an_ordinary_user_does_the_main_job_from_the_package(package):
    need_root()
    root = package[1]
    home = root / "home"
    home.mkdir()
    shutil.copy(WORKLOADS / "py_mix.py", home)
    (home / "handler.py").write_text(HANDLER)
    os.chown(home, NOBODY, NOBODY)

    def as_user(*command):
        return run(*command, cwd=home, **NOBODY_OPTIONS, env={
            "HOME": str(home), "PATH": f"{root}/usr/bin:/usr/bin:/bin",
            "PYTHONPATH": f"{root}/usr/lib/python3/dist-packages"}).stdout

    as_user("perf-sf", "record", "--", "python3", "py_mix.py", 1)
    assert "<module>" in as_user("perf-sf", "report")
    assert "_PyEval_EvalFrameDefault" in as_user("perf-sf", "report", "--frames", "all")
    counted = as_user("perf-sf", "script", "-s", "handler.py")
    assert re.fullmatch(r"deep samples: [1-9]\d+\n", counted)
    assert "%" in as_user("perf-sf", "script", "hot-lines")
    as_user("perf-sf", "export", "--to", "callgrind", "-o", "callgrind.out")
    assert "Py_BytesMain" in as_user(
        "python3", "-c", "import perfsf; print(perfsf.load('callgrind.out').functions())")


def test_the_manual_pages_render_without_warnings_or_dead_links(package):
    root = package[1]
    for page in (root / "usr/share/man/man1").iterdir():
        result = run(need_tool("man"), "--warnings=w", "-l", page,
                     env={"PATH": os.environ["PATH"], "MANWIDTH": "80", "LC_ALL": "C.UTF-8"})
        name, text = page.name.split(".")[0], result.stdout
        assert re.search(rf"NAME\s+{name} +- ", text) and not result.stderr, page.name
        text = re.sub(r"(?<=\w-)\n +", "", text)
        for other in re.findall(r"(perf-sf[a-z-]*)\(1\)", text):
            assert (page.parent / f"{other}.1.gz").exists(), (name, other)
        for path in re.findall(r"[\w/@-]+\.md\b", text):
            if (ROOT / "Documentation" / Path(path).name).exists():
                assert (root / path.lstrip("/")).exists(), (name, path)
        source = (ROOT / "Documentation" / f"{name}.md").read_text()
        rows = re.findall(r"^\|.*", re.sub(r"^.*\n\|-.*", "", source, flags=re.M), re.M)
        cells = re.sub(r"\]\(.*?\)", "", " ".join(rows))
        assert set(re.findall("[a-z]{4,}", cells)) <= set(re.findall("[a-z]{4,}", text)), name


def test_the_installed_guides_have_no_dead_links(package):
    for guide in (package[1] / "usr/share/doc/perf-sf").glob("*.md"):
        for target in re.findall(r"\]\(([\w./-]+)[)#]", guide.read_text()):
            assert (guide.parent / target).exists(), (guide.name, target)


@pytest.mark.parametrize("words, expected", [
    ("re", {"record", "report"}), ("record --off", {"--off-cpu"}), ("report --symf", {"--symfs"}),
])
def test_completion(package, words, expected):
    share, path = package[1] / "usr/share", {"PATH": f"{package[1]}/usr/bin:/usr/bin:/bin"}
    bash = run("bash", "-c", f""". {share}/bash-completion/completions/perf-sf
        COMP_WORDS=(perf-sf {words}); COMP_CWORD={len(words.split())}
        _perf_sf perf-sf; echo "${{COMPREPLY[@]}}" """, env=path)
    assert set(bash.stdout.split()) == expected
    # zsh itself narrows the choices to the prefix.
    zsh = run(need_tool("zsh"), "-fc", f"""fpath=({share}/zsh/vendor-completions); autoload _perf-sf
        function _describe compadd {{ print -l -- ${{choices%%:*}} }}
        words=(perf-sf {words}); CURRENT=$#words; PREFIX=$words[-1]; _perf-sf""", env=path)
    assert {word for word in zsh.stdout.split() if word.startswith(words.split()[-1])} == expected


@pytest.mark.parametrize("options", [[], ["-e"]])
def test_pip_installs_the_module_and_the_command(tmp_path, options):
    venv = tmp_path / "venv"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}

    def pip(*arguments):
        run(sys.executable, "-m", "pip", "--python", venv / "bin/python", *arguments, timeout=600,
            env=environment)

    def in_venv(program, *arguments):
        return run(venv / "bin" / program, *arguments, env={
            **environment, **({"VIRTUAL_ENV": str(venv)} if options else {})}).stdout

    run(sys.executable, "-m", "venv", "--without-pip", venv)
    before = files_under(venv)
    pip("install", "--no-index", *options, ROOT)
    version = in_venv("python", "-c", "import perfsf; print(perfsf.__version__)")
    assert version.strip() == in_venv("perf-sf", "--version").split()[2]
    in_venv("perf-sf", "record", "--", sys.executable, "-c", "sum(range(10**7))")
    assert "%" in in_venv("perf-sf", "script", "hot-lines")
    Path("prefix.py").write_text("import sys; print(sys.prefix)")
    assert in_venv("perf-sf", "script", "-s", "prefix.py") == f"{venv}\n"
    pip("uninstall", "-y", "perfsf")
    assert {path for path in files_under(venv) if "__pycache__" not in path} == before


def test_the_sdist_has_every_source_and_no_product(tmp_path):
    if not (ROOT / ".git").exists():
        lacking("needs a git checkout, which lists the sources")
    name = run(sys.executable, "-Bc", "import sys, wheel_backend\n"
               "print(wheel_backend.build_sdist(sys.argv[1]))", tmp_path, cwd=ROOT,
               env={"PYTHONPATH": "scripts/setup"}).stdout.strip()
    with tarfile.open(name) as archive:
        modes = {entry.name.split("/", 1)[1]: entry.mode for entry in archive}
    tracked = run("git", "-C", ROOT, "ls-files", "-z").stdout.split("\0")
    assert {path for path in tracked if path and path[0] != "."} | {"PKG-INFO"} <= set(modes)
    assert not [path for path in modes if re.match(r"build/|config.mk|.*\.pyc", path)]
    assert modes["scripts/setup/packages"] & 0o100


def test_a_missing_package_is_named_and_not_installed(tmp_path):
    need_tool("dpkg-query")
    shutil.copytree(ROOT / "scripts/setup", "scripts/setup")
    Path("scripts/setup/needs/extra.build").write_text("libno-such-thing-dev\n")
    result = run("scripts/setup/packages", "verify", check=False)
    assert result.returncode == 1 and "packages: libno-such-thing-dev \n" in result.stderr


def test_version_lists_the_features():
    assert re.match(r"perf-sf version \d+\.\d+\.\d+\n(.*\n)*.*unwinding.*x86_64",
                    perf_sf("--version").stdout)


@pytest.mark.parametrize("arguments, cause", [
    (["frobnicate"], "'frobnicate' is not a command"),
    (["report", "--no-such-option"], "--no-such-option"),
    (["report", "--jobs", "many"], "--jobs takes a whole number"),
    (["report", "--time", "later"], "--time: bad range 'later'"),
    (["version", "extra"], "unexpected argument 'extra'"),
])
def test_a_bad_command_line_gets_one_line(arguments, cause):
    assert cause in refusal(*arguments)
