"""perf-sf report on recordings, against perf and against stacks that are known."""
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

import perfdata
import profiles
from harness import PERF_SF, WORKLOADS, compiled, perf, perf_sf, refusal, shared
from profiles import BASE, FUNCTION_SIZE, TEXT_OFFSET, Samples
from reports import body, costs, event, paths, rows

# No two siblings cost the same, since perf leaves the order of equals to chance.
STACKS = [
    Samples(410, ["main", "parse", "token"]),
    Samples(103, ["main", "parse"]),
    Samples(207, ["main", "walk", "walk", "walk", "token"]),
    Samples(59, ["main", "walk", "visit", "walk", "visit", "alloc"]),
    Samples(31, ["main", "parse", "alloc"]),
    Samples(2, ["main", "rare"]),
    Samples(167, ["work", "loop", "compute"], "worker"),
    Samples(21, ["work", "loop", "alloc"], "worker"),
]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return profiles.recording(tmp_path_factory.mktemp("known"), STACKS)


@pytest.fixture(scope="module")
def inlined(tmp_path_factory):
    """perf's own stack copies of threaded C++."""
    path = tmp_path_factory.mktemp("inlined") / "perf.data"
    perf("record", "-e", "cpu-clock:u", "-N", "--call-graph", "dwarf", "-F", "1999", "-o", path,
         compiled("g++", "-O2", "-g", "-pthread", "mt_inline.cpp", name="mt_inline"), "1")
    return path


def blocks(lines):
    """Each line of the table with its tree. perf orders entries of equal cost by chance."""
    return sorted(re.split(r"\n(?= +\d+\.\d\d% )", "\n".join(lines)))


@pytest.mark.parametrize("options", [
    "", "--no-children", "-g callee", "--no-children -G", "-g fractal,0.5", "-g graph,10,count",
    "--no-children -g fractal,20,callee", "-g flat,5,period -G --no-children", "--sort dso",
    "--no-children -g folded,0,caller", "-n --show-total-period -g none", "--sort comm",
    "--sort sym --no-children", "--sort parent,sym -p ^(walk|loop) --no-children -g none",
    "--comms worker", "--dsos libapp.so -g none", "-S token,alloc --no-children",
    "--percent-limit 15", "--max-stack 2 --no-children",
    "--time 1.1,1.6 --no-children", "--comms worker --percentage relative --no-children",
])
def test_layout_and_figures_are_perfs(known, options):
    # perf never initialises the symbol of "[...]", and by chance takes it for inlined.
    expected = [line.replace("[...] (inlined)", "[...]")
                for line in body(perf, "-i", known, *options.split())]
    assert expected
    assert blocks(body(perf_sf, "-i", known, *options.split())) == blocks(expected)


def test_heading_is_perfs(known):
    def heading(tool):
        text = tool("report", "--stdio", "-n", "-i", known).stdout
        return re.search(r"# Total Lost.*?# Children.*?Symbol", text, re.S).group().split("\n")
    assert heading(perf_sf) == heading(perf)


def test_stack_copies_give_perfs_figures(inlined):
    def figures(tool):
        table = rows(tool, "-i", inlined, "--no-inline", "--no-demangle", "-n", "-d", "mt_inline",
                     "-s", "sym")
        return {name: (float(children[:-1]), own) for children, *own, name in table
                if re.match(r"\[.\] _Z\d+do_", name)}
    ours, expected = figures(perf_sf), figures(perf)
    assert "[.] _Z7do_hashi" in expected
    for name, (children, own) in expected.items():
        # perf cuts the odd stack.
        assert ours[name][1] == own and children <= ours[name][0] < children + 5


def test_inlined_code_counts_as_self_cost_of_its_host(inlined):
    with_inlines = costs("-i", inlined, "-s", "dso,sym", shared_names=True)
    assert any(name.endswith(" (inlined)") for _, name in with_inlines)
    assert ({key: cost for key, cost in with_inlines.items() if cost}
            == costs("-i", inlined, "-s", "dso,sym", "--no-inline", "--no-children",
                     shared_names=True))


def test_source_lines_add_up_to_their_files(inlined):
    files = costs("-i", inlined, "-s", "srcfile", "--no-children")
    lines = costs("-i", inlined, "-s", "srcfile,srcline", "--no-children", shared_names=True)
    source = str(WORKLOADS / "mt_inline.cpp")
    own = {line: cost for (file, line), cost in lines.items() if file == source}
    assert sum(own.values()) == files[source]
    assert all(re.fullmatch(re.escape(source) + r":[1-9]\d*", line) for line in own)


@pytest.mark.parametrize("key", ["function", "address", "srcline"])
def test_output_is_the_same_on_any_number_of_threads(inlined, key):
    one, two = (body(perf_sf, "-i", inlined, "-g", f"0,{key}", "--jobs", n) for n in (1, 2))
    assert one == two != []


def two_libraries():
    """Both have `f` at the same offset. libone is in two processes, at different addresses."""
    data = perfdata.Recording()
    profiles.library("libone.so", ["f", "caller"])
    profiles.library("libtwo.so", ["f", "caller", "more"])
    for pid, base, name in ((1, BASE, "one"), (1, 2 * BASE, "two"), (2, 3 * BASE, "one")):
        data.comm(1, pid, "app")
        data.mmap(2, pid, base, 0x2000, Path(f"lib{name}.so").absolute())
    for time, (pid, base, caller) in enumerate([(1, 1, 1), (1, 2, 1), (2, 3, 3), (2, 3, 3)], 10):
        data.sample(time, pid, [base * BASE + TEXT_OFFSET + 4,
                                caller * BASE + TEXT_OFFSET + FUNCTION_SIZE + 4], cpu=pid)
    return data.save()


@pytest.mark.parametrize("key", ["function", "address", "srcline"])
def test_chains_match_by_object_and_not_by_load_address(key):
    entry, = event("-i", two_libraries(), "-s", "comm", "-g", f"caller,{key}")["entries"]
    tree = paths(entry["tree"], lambda node: f"{node['dso']}:{node['symbol']}")
    assert {path: node["total"]["samples"] for path, node in tree.items()} == {
        ("libone.so:caller",): 4,
        ("libone.so:caller", "libone.so:f"): 3,
        ("libone.so:caller", "libtwo.so:f"): 1,
    }


def test_processes_and_cpus():
    two_libraries()
    assert costs("-s", "pid,cpu,dso", "--no-children", unit="samples") == {
        (1, 1, "libone.so"): 1, (1, 1, "libtwo.so"): 1, (2, 2, "libone.so"): 2}
    assert costs("-s", "pid", "--pid", "2", unit="samples") == {2: 2}
    assert costs("-s", "pid", "--cpu", "1", unit="samples") == {1: 2}


def test_threads_and_time_slices(known):
    assert rows(perf_sf, "-i", known, "-s", "pid,tid", "--no-children") == [
        ("81.20%", "100:app", "100:app"), ("18.80%", "100:app", "101:worker")]
    assert costs("-i", known, "-s", "tid", "--tid", "101", unit="samples") == {101: 188}
    assert costs("-i", known, "-s", "time", "--time-quantum", "0.4s", unit="samples") == {
        800000000: 200, 1200000000: 400, 1600000000: 400}


def test_focus_and_ignore_take_whole_stacks(known):
    options = "-i", known, "-s", "sym", "--no-children"
    assert costs(*options, "--focus", "^walk$", unit="samples") == {"token": 207, "alloc": 59}
    assert costs(*options, "--focus", "alloc", "--ignore", "vis|loop", unit="samples") == {
        "alloc": 31}
    assert costs(*options, "-x", "-p", "loop", unit="samples") == {
        ("compute", "loop"): 167, ("alloc", "loop"): 21}


def test_callers_and_callees(known):
    entry, = event("-i", known, "-g", "calls", "-S", "walk")["entries"]
    assert {side: {call["symbol"]: call["total"]["samples"] for call in entry[side]}
            for side in ("callers", "callees")} == {
        "callers": {"main": 266, "walk": 207, "visit": 59},
        "callees": {"walk": 207, "token": 207, "visit": 59}}


def test_several_inputs_add_up(known):
    once = costs("-i", known, kind="children")
    assert costs("-i", known, "-i", known, kind="children") == {k: 2 * v for k, v in once.items()}


@pytest.mark.parametrize("name, options", [
    ("group-4.14", ""), ("group-4.14", "--no-group"), ("lost-samples-4.4", ""),
    ("i686-3.4", "--group"), ("i686-3.4", ""),
])
def test_events_are_grouped_as_by_perf(name, options):
    path = shared(f"data/perf-data/{name}.data")
    arguments = "-f", "-i", path, "-n", "-s", "comm", *options.split()
    assert sorted(rows(perf_sf, *arguments)) == sorted(rows(perf, *arguments))


@pytest.mark.parametrize("name", ["lost-samples-4.4", "i686-3.4", "lbr-large-4.13"])
def test_stats_are_perfs(name):
    arguments = "--stats", "-f", "-i", shared(f"data/perf-data/{name}.data")
    assert body(perf_sf, *arguments) == body(perf, *arguments)


def test_header_lines_are_perfs():
    path = shared("data/perf-data/group-4.14.data")
    ours, perfs = (tool("report", "--header-only", "-f", "-i", path).stdout.splitlines()
                   for tool in (perf_sf, perf))
    facts = [line for line in ours if not line.startswith("# event")]
    assert len(facts) > 12 and set(facts) <= set(perfs)
    assert sum("name = branch-misses" in line for line in ours) == 1


def test_header_of_a_pipe_comes_with_the_table(known):
    text = perf_sf("report", "--header", "-i", "-", input=known.read_bytes(), text=False).stdout
    assert re.search(b"hostname ?: host", text) and b"token" in text


def test_tracepoint_fields_are_sort_keys():
    path = shared("data/perf-data/zstd-dwarf-sched-5.18.data")
    printed = perf("script", "-f", "-i", path, "-F", "trace:trace", "-G").stdout
    switches = re.findall(r"prev_pid=(\d+) .* next_comm=(\S+)", printed)
    assert len(switches) == 9
    options = "-f", "-i", path, "-e", "sched:sched_switch", "-s"
    assert costs(*options, "prev_pid,sched_switch.next_comm") == {
        switch: switches.count(switch) for switch in switches}
    assert all(text in printed for text in costs(*options, "trace"))
    assert "'prev_pdi'" in refusal("report", *options, "prev_pdi")


def test_wall_time_is_time_on_and_off_the_cpu():
    profiles.recording(".", [Samples(100, ["main", "compute"]),
                             Samples(2, ["main", "lock"], event=2, period=10**8)])
    assert "--off-cpu" in refusal("report", "--event", "wall")
    assert costs("-s", "sym", "-e", "on-cpu")["compute"] == 10**8

    data = perfdata.Recording(events=(perfdata.CPU_CLOCK, 10))
    data.features[12] = data.pack("II", 2, data.attr_size) + b"".join(
        data.attr(config) + data.pack("I", 1) + data.string(name) + data.pack("Q", number)
        for number, config, name in ((1, 0, "cpu-clock"), (2, 10, "offcpu-time")))
    data.mmap(1, 1, BASE, 0x2000, Path("libapp.so").absolute())
    main, compute, lock = (BASE + TEXT_OFFSET + n * FUNCTION_SIZE + 4 for n in range(3))
    data.sample(2, 1, [compute, main], period=10**9)
    data.sample(3, 1, [lock, main], period=2 * 10**9, event=2)
    data.save()
    seconds = {name: {key: value // 10**9 for key, value in
                      costs("-s", "sym", "-e", name, kind="children").items()}
               for name in ("on-cpu", "off-cpu", "wall")}
    assert seconds == {"on-cpu": {"main": 1, "compute": 1}, "off-cpu": {"main": 2, "lock": 2},
                       "wall": {"main": 3, "compute": 1, "lock": 2}}
    assert perf_sf("report").stdout.count("# Samples:") == 2
    assert perf_sf("export", "--to", "folded", "--event", "wall", "--weight", "period", "-o",
                   "-").stdout.count("000000000\n") == 2


def test_loss_opens_the_report_and_missing_symbols_close_it():
    profiles.recording(".", STACKS, lost=250)
    Path("libapp.so").unlink()
    lines = perf_sf("report").stdout.strip().splitlines()
    assert lines[:2] == ["# Total Lost Samples: 250",
                         "# 20.00% of the samples were lost (250 of 1250)"]
    assert lines[-1] == f"# No symbols for {Path('libapp.so').absolute()} (100.00% self)"
    assert rows(perf_sf, "-U") == []


@pytest.mark.parametrize("selection", [
    "", "--comms worker", "--comms worker --percentage relative"])
def test_missing_symbols_are_a_share_of_what_the_table_is(selection):
    profiles.recording(".", STACKS)
    Path("libapp.so").unlink()
    options = "--no-children", "-g", "none", "-s", "dso", *selection.split()
    text = perf_sf("report", *options).stdout
    share = re.search(r"([\d.]+%) +libapp", text)[1]
    assert (share == "100.00%") == (selection != "--comms worker")
    assert f"libapp.so ({share} self)" in text
    assert f"libapp.so ({share} self)" in perf_sf("report", "--json", *options).stdout


def test_a_chain_at_the_kernels_limit_is_a_share_of_all_stacks():
    profiles.recording(".", [Samples(1, ["deep"] * 127), Samples(3, ["main"])])
    assert "# 25.00% of the stacks are [truncated] (1)" in perf_sf("report").stdout


def test_an_empty_table_is_explained(known):
    assert "nothing of" in perf_sf("report", "-i", known, "-S", "absent").stderr
    assert "has no samples" in perf_sf("report", "-i", known, "-e", "page-faults").stderr


def test_report_says_when_kernel_time_is_left_out(inlined, known):
    assert "Kernel time is not included" in perf_sf("report", "-i", inlined).stdout
    assert "Kernel time" not in perf_sf("report", "-i", known).stdout


def test_cut_stacks_gather_under_one_root_and_are_explained():
    program = compiled("gcc", "-O2", "-g", "traps.c", name="traps")
    perf("record", "-e", "cpu-clock:u", "-N", "--call-graph", "dwarf,512", "-o", "perf.data",
         "-F", 1000, program, "deep")
    stats = json.loads(perf_sf("report", "--unwind-stats", "--json").stdout)
    worst = max(stats["cuts"], key=lambda cut: cut["stacks"])
    assert (worst["cause"], worst["object"]) == ("copy-too-small", str(program))
    assert stats["frames"]["eh_frame"] > stats["cut"] == sum(c["stacks"] for c in stats["cuts"])
    assert costs("-s", "sym", "-S", "[truncated]", kind="children", unit="samples") == {
        "[truncated]": stats["cut"]}
    assert perf_sf("report").stdout.count(worst["remedy"]) == 1
    text = perf_sf("report", "--unwind-stats").stdout
    assert re.search(rf"{worst['stacks']} .* in {program}", text)


def test_only_the_default_report_is_abridged():
    wide = [Samples(1, ["main", f"outer{n % 40}", f"inner{n}"]) for n in range(1200)]
    deep = [Samples(300, ["main", *[f"level{n}" for n in range(100)], "hot"])]
    profiles.recording(".", wide + deep)
    text = perf_sf("report").stdout
    assert len(text.splitlines()) < 400 and "of 1342 entries" in text
    assert re.search(r"20.00% +20.00% .* hot\n", text) and "more frames]" in text
    assert len(rows(perf_sf)) == 1342
    assert "Abridged" not in perf_sf("report", "--percent-limit", "0").stdout


@pytest.mark.parametrize("options", ["", "-g folded", "-g calls", "--json", "-t, -g none"])
def test_names_stay_text(options):
    profiles.recording(".")
    text = perf_sf("report", "-e", "cpu-clock", *options.split()).stdout
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", text)
    assert profiles.ESCAPES_SHOWN in text.replace("\\\\", "\\") and profiles.WIDE in text


def test_separated_fields_hold_no_separator_and_no_formula():
    profiles.recording(".")
    table = [line.split(";") for line in body(perf_sf, "-t;", "-g", "none", "-e", "cpu-clock")]
    assert {len(cells) for cells in table} == {5}
    assert {cells[2] for cells in table} == {"app", "'=worker"}


def test_pager_and_colour_are_for_terminals_only(known):
    environment = {**os.environ, "PERF_PAGER": "cat >paged"}
    assert "\x1b" not in perf_sf("report", "-i", known, env=environment).stdout
    assert not Path("paged").exists()
    master, terminal = pty.openpty()
    subprocess.run([PERF_SF, "report", "--stdio", "-i", known], stdin=subprocess.DEVNULL,
                   stdout=terminal, env=environment, check=True)
    os.close(master)
    os.close(terminal)
    assert "\x1b[31m  81.20%" in Path("paged").read_text()


def test_every_option_of_perf_is_taken_or_refused_by_name(known):
    usage = perf("report", "-h", check=False)
    ours = perf_sf("report", "--help").stdout
    options = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage.stdout + usage.stderr, re.M)
    missing = [option for option in options if not re.search(rf"{option}(?![\w-])", ours)]
    assert "--mem-mode" in missing and "--sort" not in missing
    for option in missing:
        assert f"{option}" in refusal("report", "-i", known, option)


@pytest.mark.parametrize("options, word", [
    ("--sort nonsense", "nonsense"), ("-g graf", "graf"), ("--percent-limit 200", "200"),
    ("-e cycles", "cpu-clock"), ("-b", "no branch stacks"), ("--branch-history", "no branch"),
    ("-p (", "--parent"), ("--time-quantum 3h", "3h"), ("--tui", "terminal"), ("main", "main"),
    ("-g calls -s dso", "sym"), ("--json --stats", "--json"), ("-k vmlinux", "--vmlinux"),
])
def test_bad_options_get_one_line(known, options, word):
    assert word in refusal("report", "-i", known, *options.split())
