"""stat, against stock perf on the same commands."""
import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import PERF_SF, compiled, need_root, need_tool, perf, perf_sf, refusal, run
from recordings import finish, running, wait_until

PAGES = 20000
# The faults of loading a program differ a little from run to run.
STRAY = 150
FAULTS = ("-e", "page-faults:u")


def touch(pages=PAGES):
    return compiled("gcc", "-O1", "touch-pages.c", name="touch-pages"), pages


def rows(text):
    return [line.split(",") for line in text.splitlines() if line and line[0] != "#"]


def shape(text):
    """The text with its numbers, and the padding that depends on them, made equal."""
    text = re.sub(r" *\(\s*\+-[ \d.]+% \)|[KMG](?=/sec)| +$", "", text, flags=re.M)
    text = re.sub(r" *\d+(\.?)(\d*)", lambda number: " 0" + number[1] + "0" * len(number[2]), text)
    return re.sub(r" +$", "", text, flags=re.M)


def both(*arguments, **options):
    return [tool("stat", *arguments, **options).stderr for tool in (perf_sf, perf)]


@pytest.mark.guest
def test_counts_agree_with_perf_and_with_the_program():
    ours, theirs = (int(rows(text)[0][0]) for text in both("-x,", *FAULTS, *touch()))
    assert PAGES < ours < PAGES + STRAY and abs(ours - theirs) < 10


def test_children_count_unless_told_otherwise():
    script = ("sh", "-c", "{0} {1}; {0} {1}; true".format(*touch()))
    assert int(rows(perf_sf("stat", "-x,", *FAULTS, *script).stderr)[0][0]) > 2 * PAGES
    assert int(rows(perf_sf("stat", "-x,", "-i", *FAULTS, *script).stderr)[0][0]) < STRAY


@pytest.mark.parametrize("options", ["", "-ddd", "-n", "-x, -d", "-x, -r2", "-I 60000",
                                     "-x; -I 60000", "-e {cs,faults},duration_time"])
def test_the_layout_is_that_of_perf(options):
    """With -I, perf prints nothing if the command has ended before perf first looks."""
    need_root()
    ours, theirs = both(*options.split(), *(("sleep", 0.3) if "-I" in options else touch(10)))
    assert shape(ours) == shape(theirs)


@pytest.mark.parametrize("options", [
    "", "-ddd", "-x,", "--no-scale", "-e cycles:u,instructions:k,instructions:u",
    "-e cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend",
    "-e task-clock,cache-references,cache-misses,bus-cycles"])
def test_shared_counters_are_scaled_and_figures_derived_as_in_perf(options):
    need_root()
    mock = compiled("gcc", "-shared", "-fPIC", "mock-counts.c", name="mock.so")
    environment = {**os.environ, "LD_PRELOAD": str(mock),
                   "ASAN_OPTIONS": "verify_asan_link_order=0"}
    # The elapsed time is real, and in CSV perf cuts the share of time to a whole number.
    unequal = r"[\d.]+.CPUs util|(?<=,33)\.\d\d"
    ours, theirs = ([line.split() for line in re.sub(unequal, "", text).splitlines()
                     if "seconds" not in line]
                    for text in both(*options.split(), "true", env=environment))
    assert ours == theirs and len(ours) > 5


def test_json_has_the_members_and_types_of_perf():
    ours, theirs = ([json.loads(line) for line in text.splitlines()]
                    for text in both("-j", "-r2", "-e", "task-clock:u,page-faults:u", *touch()))
    assert [[(name, isinstance(value, str)) for name, value in line.items()] for line in ours] == \
        [[(name, isinstance(value, str)) for name, value in line.items()] for line in theirs]
    assert abs(float(ours[1]["counter-value"]) - PAGES) < STRAY


def test_repeats_give_the_mean_and_its_error():
    """The runs touch 10,000, 20,000 and 30,000 pages: the error of the mean is 5,774."""
    script = f"echo >>runs; {touch()[0]} $(($(wc -l <runs) * 10000))"
    text = perf_sf("stat", "-r3", "--table", "--pre", "echo pre", "--post", "echo post", *FAULTS,
                   "sh", "-c", script)
    mean, error = map(float, re.search(r"(\d+) +page-faults:u +\( \+- *([\d.]+)%",
                                       text.stderr).groups())
    assert 20000 < mean < 20000 + 4 * STRAY and abs(mean * error / 100 - 5774) < 20
    assert len(re.findall(r"\([-+][\d.]+\) #+\n", text.stderr)) == 3 and "(3 runs)" in text.stderr
    assert text.stdout == "pre\npost\n" * 3


def test_intervals_add_up_to_the_summary():
    *intervals, summary = rows(perf_sf("stat", "-x,", "-I5", "--summary", *FAULTS,
                                       *touch(100000)).stderr)
    assert len(intervals) > 1 and summary[0].strip() == "summary"
    assert sum(int(row[1]) for row in intervals if row[1].isdigit()) == int(summary[1]) > 100000
    assert len(rows(perf_sf("stat", "-x,", "-I5", "--interval-count=3", *FAULTS, "sleep",
                            600).stderr)) == 3


@pytest.mark.guest
@pytest.mark.parametrize("ending", ["signal", "exit"])
def test_a_running_process(ending):
    with running("sh", "-c", "read line; {} {}; echo; read line".format(*touch())) as target:
        with running(PERF_SF, "stat", "-x,", "-I10", "-o", "log", "--summary", *FAULTS, "-p",
                     target.pid) as counter:
            wait_until(lambda: Path("log").exists() and rows(Path("log").read_text()))
            print(file=target.stdin, flush=True)
            target.stdout.readline()
            if ending == "signal":
                counter.send_signal(signal.SIGINT)
            else:
                target.kill()
            finish(counter)
    assert PAGES < int(rows(Path("log").read_text())[-1][1]) < PAGES + 2 * STRAY


def test_a_row_for_each_thread():
    with running("sleep", 600) as first, running("sleep", 600) as second:
        ours, theirs = both("--per-thread", "-x,", *FAULTS, "-p", f"{first.pid},{second.pid}",
                            "true")
        assert f"thread id '{first.pid}'" in perf_sf("stat", "-t", first.pid, "--timeout",
                                                     10).stderr
    assert sorted(row[0] for row in rows(ours)) == sorted(row[0] for row in rows(theirs))


@pytest.mark.guest
@pytest.mark.parametrize("options", ["-a", "-A -C0", "-a --per-core", "-C0 --per-socket",
                                     "-aA -I60000"])
def test_a_cgroup_counts_its_members_only(cgroup, options):
    script = f"{touch()[0]} {PAGES}; echo $$ >{cgroup}/cgroup.procs; {touch()[0]} {PAGES}"
    if "-I" in options:
        # perf prints nothing if the command has ended before it first looks.
        script = f"sleep 0.3; {script}"
    arguments = (*options.split(), *FAULTS, "-G", cgroup.name, "taskset", "-c", 0, "sh", "-c",
                 script)
    ours, theirs = (rows(text)[0] for text in both("-x,", *arguments))
    count = ours.index("page-faults:u") - 2
    assert PAGES < int(ours[count]) < PAGES + STRAY
    assert abs(int(ours[count]) - int(theirs[count])) < 20
    assert shape(",".join(ours[:count + 4])) == shape(",".join(theirs[:count + 4]))
    ours, theirs = ([line.split() for line in shape(text).splitlines()[:4]]
                    for text in both(*arguments))
    assert ours[:2] == theirs[:2]


def test_a_filtered_tracepoint():
    need_root()
    script = 'mount -t tracefs none /sys/kernel/tracing; exec "$@"'
    text = run(need_tool("unshare"), "-m", "sh", "-c", script, "sh", PERF_SF, "stat", "-x,", "-e",
               "raw_syscalls:sys_enter", "-e", "syscalls:sys_enter_madvise", "--filter",
               "behavior == 4", "-e", "syscalls:sys_enter_madvise", "--filter", "behavior != 4",
               *touch(500)).stderr
    calls, matching, others = (int(row[0]) for row in rows(text))
    assert calls > matching == 500 and others == 0


def test_an_ordinary_user_counts_user_space(as_nobody):
    result = as_nobody("-x,", "./service", "spin", 5, command="stat")
    assert [row[2] for row in rows(result.stderr)][:4] == [
        "task-clock:u", "context-switches:u", "cpu-migrations:u", "page-faults:u"]
    result = as_nobody("-x,", "-e", "cs:D,software/config=2/D", "true", command="stat")
    assert [row[2] for row in rows(result.stderr)] == ["cs:Du", "software/config=2/Du"]
    assert "perf_event_paranoid" in as_nobody("-e", "cs:k", "true", command="stat").stderr


def test_the_command_keeps_its_status_output_and_signals():
    probe = ("sh", "-c", "grep SigBlk /proc/self/status; ulimit -n; ls /proc/self/fd; exit 7")
    result = perf_sf("stat", "-r2", "-o", "counts", *probe, check=False)
    assert (result.returncode, result.stderr) == (7, "")
    assert result.stdout == run(*probe, check=False).stdout * 2
    perf_sf("stat", "-o", "counts", "--append", "true")
    assert Path("counts").read_text().count("# started on") == 2


def test_a_hangup_ends_nothing_under_nohup():
    result = run("nohup", PERF_SF, "stat", "-n", "-r2", "sh", "-c", "kill -HUP $PPID $$; echo on")
    assert result.stdout == "on\non\n" and "(2 runs)" in result.stderr


@pytest.mark.parametrize("options, cause", [
    ("-e nonsense true", "no such event"), ("-A true", "need -a"),
    ("--per-thread true", "-p or -t"),
    ("-r2 -I10 true", "-I"), ("no-such-program", "cannot run no-such-program"),
    ("-p 2147483647", "no process"), ("-C 9999 -G none true", "cgroup"),
    ("-o /dev/full true", "cannot write"), ("--pre false true", "--pre 'false' failed")])
def test_refusals(options, cause):
    assert cause in refusal("stat", *options.split())


@pytest.mark.guest_only
def test_the_whole_machine_is_the_default():
    row = rows(perf_sf("stat", "-x,", "--timeout", 500).stderr)[0]
    assert row[2] == "cpu-clock" and float(row[5]) == pytest.approx(os.cpu_count(), rel=0.2)


def test_a_setuid_command_is_not_counted_and_that_is_said(as_nobody):
    Path(shutil.copy("/usr/bin/true", "special")).chmod(0o4755)
    assert "is setuid" in as_nobody(*FAULTS, "./special", command="stat").stderr
    assert "setuid" not in as_nobody(*FAULTS, "true", command="stat").stderr


def interrupted(*arguments):
    """What a count without an end has said, when it is ended after its first interval."""
    with running(PERF_SF, "stat", "-I10", *FAULTS, *arguments) as counter:
        first = counter.stderr.readline()
        counter.send_signal(signal.SIGINT)
        finish(counter)
    return first


def test_a_count_without_an_end_says_what_it_counts(cgroup):
    sentence = "perf-sf: counting events in the {}; press Ctrl-C to end\n"
    assert interrupted("-G", cgroup.name) == sentence.format("cgroups of -G")
    with running("sleep", 600) as target:
        assert interrupted("-p", target.pid) == sentence.format("processes of -p")
        assert rows(interrupted("-x,", "-p", target.pid))[0][3] == "page-faults:u"
        for end in ["--timeout", 10], ["-I10", "--interval-count=1"], ["true"]:
            assert "Ctrl-C" not in perf_sf("stat", "-p", target.pid, *end).stderr


@pytest.mark.parametrize("mode", [0o4755, 0o2755, 0o755])
def test_a_setuid_descendant_is_named_too(as_nobody, mode):
    Path(shutil.copy("/usr/bin/sleep", "special")).chmod(mode)
    said = as_nobody(*FAULTS, "sh", "-c", "(./special 2; true); true", command="stat").stderr
    assert said.count("does not count for special, which is setuid") == (mode != 0o755)
