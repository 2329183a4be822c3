"""Hardware events, on a mock of other machines' PMUs and on a guest's emulated counter."""
import gzip
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import compiled, lacking, need_root, perf, perf_sf, refusal, shared
from recordings import running

import perfsf

CPUS = sorted(os.sched_getaffinity(0))[:2]
INTEL = {"cpu_core": 4, "cpu_atom": 10}
ARM = {"armv8_cortex_a53": 8, "armv8_cortex_a72": 9}


def machine(pmus=None, **settings):
    """The environment of a machine on which each of `pmus` serves one CPU."""
    files = {"ibs_op/type": 11} if pmus else {"ibs_op/type": 11, "cpu/type": 4}
    if pmus and len(CPUS) < 2:
        lacking("needs two CPUs")
    for (pmu, number), cpu in zip((pmus or {}).items(), CPUS):
        files |= {f"{pmu}/type": number, f"{pmu}/cpus": cpu}
        settings[f"PMU_{number}"] = cpu
    for name, value in files.items():
        path = Path("sys/bus/event_source/devices", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")
    return {**os.environ, **{f"MOCK_{name}": str(value) for name, value in settings.items()},
            "SYSFS_PATH": str(Path("sys").absolute()), "ASAN_OPTIONS": "verify_asan_link_order=0",
            "LD_PRELOAD": str(compiled("gcc", "-shared", "-fPIC", "mock-pmus.c", name="mock.so"))}


def workload():
    return compiled("gcc", "-O1", "-g", "two-cores.c", name="two-cores"), CPUS[0], CPUS[-1]


def record(environment, *options):
    return perf_sf("record", *options, "--", *workload(), env=environment).stderr


def recorded():
    """How many samples stock perf finds of each event, in the two functions."""
    lines = perf("script", "-G", "-F", "event,ip,sym").stdout.splitlines()
    return Counter((words[0][:-1], words[-1]) for words in map(str.split, lines)
                   if words[-1] in ("on_first", "on_second"))


def folded(*options):
    counts = Counter()
    for line in perf_sf("export", "--to", "folded", "--no-inline", *options).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        if re.search(r";main;on_\w+$", stack):
            counts[stack.rsplit(";", 1)[1]] += int(count)
    return counts


def events():
    return perf("evlist").stdout.split()


@pytest.mark.parametrize("pmus, settings", [
    (INTEL, {}), ({"cpu_core": 4, "cpu_lowpower": 12}, {}), (ARM, {}), (ARM, {"ARM": 1})])
def test_every_kind_of_core_is_sampled(pmus, settings):
    assert "warning" not in record(machine(pmus, **settings))
    first, second = (f"{pmu}/cycles/" for pmu in pmus)
    counts = recorded()
    assert set(counts) == {(first, "on_first"), (second, "on_second")}
    assert folded() == folded("-e", "cycles") == {name: n for (_, name), n in counts.items()}
    assert folded("-e", second) == {"on_second": counts[second, "on_second"]}


def test_every_view_has_one_event():
    record(machine(INTEL), "-e", "cycles:u")
    total = len(perf("script", "-G", "-F", "tid").stdout.splitlines())
    for command in (["export", "--to", "speedscope"], ["annotate"],
                    ["diff", "--json", "perf.data", "perf.data"]):
        text = perf_sf(*command).stdout
        assert "on_first" in text and "on_second" in text
    assert "events: cycles:u\n" in perf_sf("export", "--to", "callgrind").stdout
    assert len(json.loads(perf_sf("report", "--json").stdout)["events"]) == 1
    table = perf_sf("report", "--no-children", "-g", "none", "--sort", "pmu,sym").stdout
    assert set(re.findall(r"(cpu_\w+) +\[\.\] (on_\w+)", table)) == {
        ("cpu_core", "on_first"), ("cpu_atom", "on_second")}

    assert perf_sf("script", "-F", "event").stdout.split() == ["cycles:u:"] * total
    assert (perf_sf("script", "-F", "event", "--no-hybrid-merge").stdout.split()
            == perf("script", "-F", "event").stdout.split())
    assert {(sample.event, sample.pmu) for sample in perfsf.samples("perf.data")} == {
        ("cycles:u", "cpu_core"), ("cycles:u", "cpu_atom")}
    for timeline in True, False:
        profile = perfsf.load("perf.data", timeline=timeline)
        assert [(event.name, event.samples) for event in profile.events] == [("cycles:u", total)]
        assert sum(profile.columns()["samples"]) == total
        assert sum(profile.event(f"{pmu}/cycles/").samples for pmu in INTEL) == total


def test_a_hybrid_recording_of_perf():
    path = shared("data/perf-data/hybrid-5.15.data")
    event, = perfsf.load(path).events
    assert (event.name, event.samples) == ("cycles:ppp", 7)
    text = perf_sf("script", "-i", path, "-F", "event", "--hybrid-merge").stdout
    assert text.split() == ["cycles:ppp:"] * 7


def test_a_group_is_opened_on_each_kind_of_core():
    record(machine(INTEL), "-e", "{cycles,instructions,task-clock}", "-e", "cycles")
    groups = perf("evlist", "-g").stdout
    assert all(f"{{{pmu}/cycles/,{pmu}/instructions/,task-clock}}" in groups for pmu in INTEL)
    names = [event.name for event in perfsf.load("perf.data").events]
    assert names == ["cycles", "instructions", "task-clock", "cycles"]
    assert all(set(folded("-e", name)) == {"on_first", "on_second"} for name in names)


def test_an_event_that_one_kind_of_core_lacks():
    said = record(machine(INTEL), "-e", "cache-misses,cycles")
    assert "cpu_atom/cache-misses/ cannot be sampled" in said
    assert events() == ["cpu_core/cache-misses/", "cpu_core/cycles/", "cpu_atom/cycles/"]
    assert "cpu_atom/cache-misses/" in refusal(
        "record", "-e", "cpu_atom/cache-misses/", "true", env=machine(INTEL))


def test_chosen_cpus_of_one_kind():
    environment = machine(INTEL)
    with running("sh", "-c", 'while :; do "$@"; done', "sh", *workload()) as target:
        options = "record", "-C", CPUS[1], "-p", target.pid
        perf_sf(*options, "--", "sleep", "0.1", env=environment)
        assert events() == ["cpu_atom/cycles/"]
        perf_sf("report", "-e", "cycles")
        assert "not available on the chosen CPUs" in refusal(
            *options, "-e", "cpu_core/cycles/", env=environment)


def test_switches_are_reported_on_every_kind_of_core():
    record(machine(INTEL), "--switch-events")
    assert perf("evlist", "-v").stdout.count("context_switch: 1") == 2


@pytest.mark.parametrize("event, settings, kept, dropped", [
    ("cycles:P", {}, ["precise_ip: 3", "exclude_guest: 1"], []),
    ("cycles:P", {"LINUX_5_10": 1}, ["precise_ip: 3", "exclude_guest: 1"],
     ["PERF_FORMAT_LOST", "build_id"]),
    ("cycles:P", {"PRECISE": 2}, ["precise_ip: 2", "exclude_guest: 1"], ["precise_ip is 2"]),
    ("cycles:P", {"PRECISE": 2, "IBS": 1}, ["precise_ip: 2"], ["exclude_guest", "precise_ip is 2"]),
    ("cycles:uP", {"PRECISE": 2, "IBS": 1}, ["exclude_guest: 1"], ["precise_ip is 0"])])
def test_only_what_the_kernel_refuses_is_dropped(event, settings, kept, dropped):
    need_root()
    said = perf_sf("record", "-e", event, "true", env=machine(**settings)).stderr
    warnings = [line for line in said.splitlines() if "warning" in line]
    assert len(warnings) == len(dropped) and all(map(str.__contains__, warnings, dropped)), said
    assert re.findall(r"(?:precise_ip|exclude_guest): \d", perf("evlist", "-v").stdout) == kept


@pytest.mark.parametrize("event, settings, cause", [
    ("cycles:ppp", {"PRECISE": 2}, "fewer :p"), ("cycles:pH", {"IBS": 1}, "cycles:pH")])
def test_what_the_user_asked_for_is_not_dropped(event, settings, cause):
    assert cause in refusal("record", "-e", event, "true", env=machine(**settings))


def test_a_precise_event_keeps_its_stacks():
    record(machine(), "-e", "cycles:upp")
    assert folded() == {name: count for (_, name), count in recorded().items()} != {}


def test_a_precise_event_is_unwound_in_user_space():
    need_root()
    assert "cannot unwind" in refusal("record", "-e", "cycles:upp", "--unwinder", "bpf", "true",
                                      env=machine())
    assert "unwinder user" in record(machine(), "-e", "cycles:upp")


def test_ibs_is_unwound_in_user_space():
    need_root()
    assert "raw data" in refusal("record", "-e", "ibs_op//", "--unwinder", "bpf", "true",
                                 env=machine())
    record(machine(), "-e", "ibs_op//")
    assert set(folded()) == {"on_first", "on_second"}


@pytest.mark.parametrize("clock", ["realtime", "boottime", "tai"])
def test_clocks_that_an_nmi_cannot_read(clock):
    complaint = f"the clock {clock}, which is not safe to read in an NMI"
    assert complaint in refusal("record", "-e", "cycles", "-k", clock, "true", env=machine())
    assert complaint in perf_sf("record", "-k", clock, "true", env=machine()).stderr
    assert events()[0].startswith("cpu-clock")


def test_pprof_types_suit_profile_stores():
    """Pyroscope refuses a dash, and it and Parca split a profile's type at colons."""
    record(machine(INTEL), "-e", "cpu_core/cycles/u,cpu-clock:u,cpu-clock:u,task-clock/name=a:-b/")
    data = gzip.decompress(perf_sf("export", "--to", "pprof", text=False).stdout)
    for name in b"cpu_core_cycles_u", b"cpu_clock_u", b"cpu_clock_u_2", b"a_b_samples":
        assert bytes([0x32, len(name)]) + name in data


@pytest.mark.guest_only(cpu="aarch64", cycles=True)
@pytest.mark.parametrize("options, name", [
    ((), "cycles"), (("-e", "cycles:P"), "cycles:P"),
    (("-e", "cycles:u", "--unwinder", "user"), "cycles:u")])
def test_a_real_counter(options, name):
    record(None, *options)
    assert events() == [name]
    counts = recorded()
    assert counts[name, "on_second"] > counts[name, "on_first"] > 10
    assert sum(folded().values()) == sum(counts.values())


@pytest.mark.guest_only(cpu="aarch64", cycles=True)
def test_a_real_counter_refuses_the_time_of_day():
    assert "clock realtime" in refusal("record", "-e", "cycles", "-k", "realtime", "true")
