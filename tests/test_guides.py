"""Follows the tutorial and the how-to pages as a reader would, with the commands that they hold."""
import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, need_root, need_tool, perf_sf, run
from manual import DOCUMENTATION, Edit, steps
from recordings import running, wait_until

GUIDES = ["tutorial.md", *sorted(path.name for path in DOCUMENTATION.glob("howto-*.md"))]


def until_busy(seconds):
    """A script that ends when the process $pid has used so much more CPU time."""
    used, ticks = '$(cut -d" " -f14 /proc/$pid/stat)', int(seconds * os.sysconf("SC_CLK_TCK"))
    return f"end=$(({used} + {ticks})); while [ {used} -lt $end ]; do sleep 0.05; done"


def words(text):
    """Names and prose, without figures, units and folders."""
    return set(re.findall(r"\b[A-Za-z_]{4,}\b", re.sub(r"/\S*/", " ", text)))


class Reader:
    """One shell in a copy of the examples. It keeps what each command printed."""

    def __init__(self, shell):
        self.shell, self.printed = shell, []

    def type(self, line):
        print(f"{{ {line}\n}} </dev/null >.printed 2>&1; echo $? >.part; mv .part .status",
              file=self.shell.stdin, flush=True)
        status, deadline = Path(".status"), time.monotonic() + 120
        while not status.exists():
            assert self.shell.poll() is None and time.monotonic() < deadline, line
            time.sleep(0.01)
        text, code = Path(".printed").read_text(), status.read_text()
        status.unlink()
        os.unlink(".printed")
        assert code == "0\n" and "Sanitizer" not in text, f"{line}\n{text}"
        return text

    def follow(self, page, until=until_busy(0.8), changes=()):
        """A recording lasts `until` a script ends, since a duration's samples depend on load."""
        for step in steps(page):
            if isinstance(step, Edit):
                source = Path(step.path).read_text()
                assert source.count(step.old) == 1, step
                Path(step.path).write_text(source.replace(step.old, step.new))
                continue
            line = re.sub(r"--duration \w+$", f"--duration 7d -- env pid=$pid sh -c '{until}'",
                          step.line)
            for old, new in changes:
                line = line.replace(old, new)
            text = self.type(line)
            assert words(step.shown) <= words(text), f"{line}\n{text}"
            self.printed.append((step.line, text))
            if line.endswith("pid=$!"):
                self.type(until_busy(0.2))

    def after(self, part, index=0):
        """What a command that holds this text printed."""
        return [text for line, text in self.printed if part in line][index]


@pytest.fixture
def reader():
    shutil.copytree(DOCUMENTATION / "examples", ".", dirs_exist_ok=True)
    # The system's Python comes first, since its headers are the ones that are installed.
    environment = {**os.environ, "PATH": f"{BUILD}:/usr/bin:{os.environ['PATH']}"}
    environment.pop("GOROOT", None)
    with subprocess.Popen(["bash"], stdin=subprocess.PIPE, text=True, env=environment,
                          start_new_session=True) as shell:
        try:
            yield Reader(shell)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def share(name, report):
    """The first percentage on the first line that has one and this name."""
    found = re.search(rf"(?m)^[^#\n]*?([\d.]+)%.*(?<![\w.]){re.escape(name)}(?!\w)", report)
    assert found, report
    return float(found[1])


def share_of_line(text, listing):
    """With children."""
    return float(re.search(rf"([\d.]+)% +\d+ \|.*{re.escape(text)}", listing)[1])


def first_entry(report):
    return re.search(r"(?m)^ +[\d.]+%.*", report)[0].split()[-1]


def test_each_guide_is_followed_here_and_is_linked_from_the_tutorial():
    tutorial = (DOCUMENTATION / "tutorial.md").read_text()
    for page in GUIDES:
        assert f'.follow("{page}"' in Path(__file__).read_text() and steps(page)
        assert page == "tutorial.md" or f"]({page})" in tutorial


def test_the_tutorial(reader):
    reader.follow("tutorial.md")
    assert first_entry(reader.after("report --no-children")) == "edit_distance"
    assert re.search(r"(?s)count_topics\n.*correct\n.*nearest\n.*edit_distance\n",
                     reader.after("report -S"))
    assert share_of_line("correct(query)", reader.after("annotate")) > 80
    before, after = (re.search(r"\d+ queries.*", reader.after("record", i))[0] for i in (0, 1))
    assert before == after
    # A change within noise would have a mark before its ratio.
    ratio = re.search(r"s +([\d.]+)x +fuzzy.so +edit_distance", reader.after("diff"))
    assert float(ratio[1]) < 0.5
    assert Path("flame.html").read_text().startswith("<!")


def test_a_native_program(reader):
    reader.follow("howto-native.md")
    assert first_entry(reader.after("report")) == "checksum"
    source = Path("server.c").read_text().splitlines()
    hottest = int(first_entry(reader.after("srcline")).removeprefix("server.c:"))
    assert re.search("crc|bit", source[hottest - 1])


def test_python(reader):
    reader.follow("howto-python.md")
    assert share("parse_line", reader.after("--frames script")) > 40
    assert share_of_line("datetime.strptime", reader.after("annotate")) > 60


def test_java_and_go(reader):
    need_root()
    need_tool("javac"), need_tool("go")
    reader.follow("howto-jvm-go.md")
    assert share("Primes.countPrimes", reader.after("[java]")) > 30
    assert share("main.countPrimes", reader.after("report", 2)) > 50
    assert share("main.isPrime", reader.after("go tool pprof")) > 50


def test_a_container(reader, cgroup):
    """Its program exists only in its own mount namespace."""
    line = "^0::" if (cgroup / "cgroup.controllers").exists() else ".*perf_event[^:]*:"
    os.mkdir("image")
    script = (f"echo 0 >{cgroup}/cgroup.procs; mount -t tmpfs none image; "
              "mv server image; echo; exec image/server")
    run("cc", "-O2", "-g", "server.c", "-o", "server")
    with running("unshare", "-mp", "--kill-child", "sh", "-ec", script) as container:
        container.stdout.readline()
        wait_until(lambda: len((cgroup / "cgroup.procs").read_text().split()) == 1)
        reader.type(f"pid=$(cat {cgroup}/cgroup.procs); {until_busy(0.05)}")
        # The page must not come to record any other cgroup.
        finding = steps("howto-container.md")[0].line.replace("^0::", line)
        assert reader.type(f"{finding}; echo $cgroup").endswith(f"/{cgroup.name}\n")
        reader.follow("howto-container.md", until_busy(0.4), [("^0::", line)])
    assert os.listdir("image") == []
    elsewhere = perf_sf("report", "-i", "web.tar", "--buildid-dir", "none", "--no-children").stdout
    for report in reader.after("report"), elsewhere:
        assert first_entry(report) == "checksum"


def test_latency(reader):
    need_root()
    reader.follow("howto-latency.md")
    assert re.search(r"look_up +store \(tid \d+\) in save_snapshot", reader.after("sym,waker"))
    assert first_entry(reader.after("--focus")) == "write_to_disk"


def test_memory(reader):
    reader.follow("howto-memory.md")
    assert first_entry(reader.after("report")) == "render_page"
    assert re.search(r"---render_page\n +handle_request\n", reader.after("report -S"))
    assert first_entry(reader.after("live_bytes")) == "read_request"
    assert re.search(r"read_request .* holds 400KiB", reader.after("--leak-only"))
    assert "render_page" not in reader.after("--leak-only")


def test_a_gate_in_ci(reader):
    reader.follow("howto-ci.md")
    assert reader.after("--fail-if").endswith("status 3\n")
    assert "escape_html" in reader.after("--fail-if")
    assert "escape_html" in Path("comment.md").read_text()
    (gate,) = (line for line, _ in reader.printed if "--fail-if" in line)
    undone = gate.replace("--before old.? --after new.?", "--before new.? --after old.?")
    assert reader.type(undone) == "status 0\n"


def test_continuous_profiling(reader):
    """The first file ends at a signal, so that each has samples however busy the machine is."""
    rotate = "kill -USR2 $PPID; until ls cpu.data.2*; do sleep 0.05; done"
    reader.follow("howto-continuous.md", f"{until_busy(0.5)}; {rotate}; {until_busy(0.5)}",
                  [("--switch-output=10m", "--switch-output=10m --switch-output=signal")])
    files = sorted(Path().glob("cpu.data.2*"))
    assert len(files) == 2 and "checksum" in reader.after("diff")

    def samples(report):
        return int(re.search(r"# Samples: (\d+) ", report)[1])

    each = [samples(perf_sf("report", "-i", path).stdout) for path in files]
    assert samples(reader.after("report")) == sum(each)
    assert samples(perf_sf("report", "-i", "incident.tar").stdout) == each[1] > 0


def test_kcachegrind(reader):
    need_tool("callgrind_annotate")
    reader.follow("howto-kcachegrind.md")
    assert share("add_byte", reader.after("callgrind_annotate")) > 30
    assert re.search(r"(?s)handle_request.*checksum", reader.after("report -i"))
