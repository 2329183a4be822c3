"""top, on a program that makes as many page faults as the test asks for."""
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from terminals import Terminal
from harness import PERF_SF, compiled, need_tool, perf_sf, refusal
from recordings import finish, running, service, wait_until

FAULTS = ("-e", "page-faults:u", "-c", 1, "--focus", "^touch$", "-d", 0.1)


def program():
    return compiled("gcc", "-O1", "-g", "on-demand.c", name="on-demand")


def fault(target, request):
    print(request, file=target.stdin, flush=True)
    assert target.stdout.readline() == "done\n"


@pytest.fixture
def target():
    with running(program()) as process:
        fault(process, "a 1")
        yield process


@pytest.fixture
def terminal():
    with Terminal() as terminal:
        yield terminal
    assert not re.search("Sanitizer|runtime error", Path("errors").read_text())


def counts(top):
    """The samples of touch() in each table."""
    count = 0
    for line in top.stdout:
        if line.startswith("# perf-sf top"):
            yield count
            count = 0
        elif "[.] touch" in line:
            count = int(line.split()[1])
    yield count


@pytest.mark.guest
def test_text_has_every_sample_with_its_whole_stack(unwinder):
    text = perf_sf("top", *FAULTS, "--no-decay", "-g", "-n", "--unwinder", unwinder, program(),
                   input="a 300\nb 100\n").stdout.split("# perf-sf top")[-1]
    assert ", ended" in text and re.search(r" 400 +on-demand +\[\.\] touch", text)
    shares = {name: float(share) for share, name in re.findall(r"([\d.]+)% .*% .*\] (\S+)", text)}
    assert shares["_start"] == shares["touch"] == pytest.approx(4 * shares["second"], rel=0.01)


@pytest.mark.parametrize("option, kept", [("-n", 7 / 8), ("-z", 0), ("--no-decay", 1)])
def test_old_samples_decay(target, option, kept):
    with running(PERF_SF, "top", *FAULTS, "-n", option, "-p", target.pid) as top:
        tables = counts(top)
        next(tables)
        fault(target, "a 800")
        # The faults can fall into any two intervals, or on a slow machine into more.
        seen = [next(count for count in tables if count)] + [next(tables) for _ in range(12)]
        top.send_signal(signal.SIGINT)
        finish(top)
    assert seen[-1] == pytest.approx(seen[-2] * kept, abs=2)
    assert sum(now - before * kept for before, now in zip([0] + seen, seen)) == \
        pytest.approx(800, abs=12 if kept == 7 / 8 else 0)


def test_stacks_with_one_sample_decay_no_faster_than_others():
    script = f"for i in $(seq 200); do echo a 1 | {program()}; done >/dev/null; sleep 1"
    with running(PERF_SF, "top", *FAULTS, "-n", "sh", "-c", script) as top:
        seen = list(counts(top))[:-1]
    # What each table has beyond 7/8 of the last adds up to all samples, with a deviation of 13.
    assert sum(now - before * 7 / 8 for before, now in zip([0] + seen, seen)) == \
        pytest.approx(200, abs=80)


def count_in_cgroup(cgroup, target):
    with running(program()) as outsider:
        (cgroup / "cgroup.procs").write_text(str(target.pid))
        with running(PERF_SF, "top", *FAULTS, "-n", "--no-decay", "-G", cgroup.name) as top:
            tables = counts(top)
            next(tables)
            fault(outsider, "a 50")
            fault(target, "a 200")
            top.send_signal(signal.SIGTERM)
            return list(tables)[-1]


@pytest.mark.guest
def test_a_cgroup(cgroup, target):
    assert count_in_cgroup(cgroup, target) == 200
    target.kill()


@pytest.mark.guest_only(cpu="x86_64", kernel="newest")
def test_no_sample_is_dropped_while_bpf_tables_are_loaded(cgroup, target):
    """The first fault asks for tables, and this kernel often preempts their loading."""
    assert [count_in_cgroup(cgroup, target) for _ in range(6)] == [200] * 6
    target.kill()


def test_the_view_follows_the_target_and_keeps_its_place(terminal, target):
    terminal.start(*FAULTS, "--no-decay", "-p", target.pid, command="top")
    terminal.expect("Samples: 0 of")
    fault(target, "a 300")
    terminal.expect(r"Samples: 300 of(.|\n)*\+ touch")
    terminal.press("+")
    fault(target, "b 100")
    terminal.expect(r"Samples: 400 of(.|\n)*- touch 75.00% \S+ - first"
                    r"(.|\n)*_start 25.00% \S+ \+ second")
    terminal.press("c")
    fault(target, "b 800")
    terminal.expect(r"25.00% \S+ from first 75.00% 75.00% \S+ from second")
    terminal.press("a")
    terminal.expect(r"100.00% 100.00% \d+ .*the fault")
    terminal.press("s")
    fault(target, "a 100")
    terminal.expect(r"Samples: 1300 of(.|\n)*100.00% \w+: (movb|strb)")
    terminal.press("q", "q", "p")
    terminal.expect("frozen")
    fault(target, "a 700")
    time.sleep(0.5)
    terminal.press("P", "shown.folded", "Enter")
    terminal.expect(r"Samples: 1300 of(.|\n)*Saved shown.folded")
    terminal.press("p")
    terminal.expect("Samples: 2000 of")
    terminal.press("Down", "f", "P", "Enter")
    terminal.expect("Saved perf.hist.0")
    terminal.press("P", "shown.folded", "Enter")
    terminal.expect("Not saved: shown.folded exists")
    terminal.press("z", "z")
    terminal.expect("Samples: 0 of")
    terminal.press("q")
    terminal.expect_exit()
    assert sorted(re.findall(r"_start;.*;main;(\w+);touch (\d+)", Path("shown.folded").read_text())
                  ) == [("first", "400"), ("second", "900")]
    assert "Event count (approx.): 1100\n" in Path("perf.hist.0").read_text()


def test_a_command_keeps_its_output_and_status(terminal):
    terminal.start("sh", "-c", f"echo its output; read line; {service()} spin 50; exit 3",
                   command="top")
    assert "its output" not in terminal.expect(r"\[ended\](.|\n)*spin")
    terminal.press("q")
    terminal.expect_exit(3)
    terminal.expect("its output")


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_leaving_ends_the_command(terminal, key):
    terminal.start("sh", "-c", "echo $$ >child; exec sleep 600", command="top")
    terminal.expect("samples/s")
    wait_until(lambda: Path("child").exists() and Path("child").read_text())
    terminal.press(key)
    terminal.expect_exit(0 if key == "q" else 130)
    assert not os.path.exists(f"/proc/{Path('child').read_text().strip()}")


def test_names_outlive_the_objects_that_are_forgotten():
    """Objects are forgotten every ten seconds, and the builder is then replaced."""
    shutil.copy(compiled("gcc", "-O0", "on-demand.c", name="gone"), "gone")
    script = f"(echo a 100; sleep 1) | ./gone; rm gone; sleep 12; echo b 200 | {program()}"
    text = perf_sf("top", *FAULTS, "-d", 1, "--no-decay", "-n", "sh", "-c", script).stdout
    assert re.findall(r" (\d+) +(\S+) +\[\.\] touch", text.split("ended")[-1]) == \
        [("200", "on-demand"), ("100", "gone")]


def test_code_that_is_generated_later_gets_its_name():
    script = ("function early() { for (let i = 0; i < 1e8; i++); } "
              "function late() { for (let i = 0; i < 1e8; i++); } "
              "early(); process.stdin.on('data', late);")
    with running(PERF_SF, "top", "-d", 0.1, "--no-decay", need_tool("node"), "--perf-basic-prof",
                 "--no-turbo-inlining", "-e", script) as top:
        assert any("early" in line for line in top.stdout)
        print(file=top.stdin, flush=True)
        top.stdin.close()
        assert re.search(r"\[JIT\] tid \d+ +\[\.\] \S*late", top.stdout.read())


@pytest.mark.parametrize("options, cause", [
    ("--tui true", "terminal"), ("-s time true", "recording"), ("-d soon true", "-d"),
    ("no-such-program", "cannot run"), ("-p 2147483647", "no process"), ("-b true", "'b'")])
def test_refusals(options, cause):
    assert cause in refusal("top", *options.split())


@pytest.mark.guest_only
def test_the_whole_machine_is_the_default():
    with running(service(), "spin", 600000):
        assert re.search(r"service +\[\.\] spin", perf_sf("top", "-F", 99, "--duration", 3).stdout)
