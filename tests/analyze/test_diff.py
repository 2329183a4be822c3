"""perf-sf diff, on profiles of known costs and on a program that was made slower."""
import json
import re
import shutil

import pytest

import profiles
from harness import need_tool, perf_sf, refusal, run, shared
from profiles import ESCAPES_SHOWN, Samples

MS = 10**6


def compare(*arguments):
    return json.loads(perf_sf("diff", "--json", *arguments).stdout)


def changes(result, kind="self"):
    return {entry["name"]: entry[kind]["change"] for entry in result["functions"]
            if not entry[kind]["noise"]}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two builds with their functions at different addresses."""
    before = [Samples(100, ["main", "slow.constprop.0"]), Samples(200, ["main", "same"]),
              Samples(50, ["main", "gone"]), Samples(50, ["main", "again", "again"])]
    after = [Samples(50, ["main", "again", "again"]), Samples(210, ["main", "same"]),
             Samples(390, ["main", "slow"]), Samples(10, ["main", "slow.cold"]),
             Samples(140, ["main", "new"])]
    return (profiles.recording(tmp_path_factory.mktemp("before"), before),
            profiles.recording(tmp_path_factory.mktemp("after"), after, lost=200))


def test_one_function_made_slower_is_the_only_change():
    profiles.record("perf.data", profiles.phases())
    profiles.record("perf.data", profiles.phases(slowdown=4))
    result = compare("--percent-limit", "10")
    assert list(changes(result)) == ["changing"]
    assert changes(result)["changing"] == pytest.approx(150 * MS, rel=0.4)
    assert {"steady", "second_thread"} < {entry["name"] for entry in result["functions"]}
    inclusive = compare("--percent-limit", "10", "--children")
    assert "kernel_of_steady" in {entry["name"] for entry in inclusive["functions"]}


def test_a_recording_equals_its_callgrind_export():
    def changed(kind, *options, rounding=0, only=None):
        perf_sf("export", *options, "-o", "callgrind.out")
        result = compare(*options, "perf.data", "callgrind.out")
        assert result["unit"] == "nanoseconds"
        names = {entry["name"] for entry in result["functions"]
                 if abs(entry[kind]["change"]) > rounding and only in (None, entry["object"])}
        # If two objects have a sampled function of one name, the export adds the objects to it.
        renamed = {name.split(" [")[0] for name in names if " [" in name}
        return {name for name in names if name.split(" [")[0] not in renamed}

    profiles.record("perf.data", profiles.phases())
    assert changed("self", "--no-inline") == set()
    # Estimated stacks share a cost among its callers in whole nanoseconds. A sample has a million.
    assert changed("inclusive", rounding=100) == {"[all]"}
    # A callgrind file gives an inlined function a self cost of its own. The loader has some too.
    assert changed("self", only="phases") == {"steady", "kernel_of_steady"}


def test_costs_are_compared_and_noise_is_marked(pair):
    result = compare(*pair)
    assert list(changes(result).items()) == [
        ("slow", 300 * MS), ("new", 140 * MS), ("gone", -50 * MS)]
    assert changes(result, "inclusive")["main"] == result["total"]["change"] == 400 * MS
    by_name = {entry["name"]: entry for entry in result["functions"]}
    assert by_name["same"]["self"] == {
        "before": {"value": 200 * MS, "samples": 200, "percent": 50},
        "after": {"value": 210 * MS, "samples": 210, "percent": 26.25},
        "change": 10 * MS, "margin": pytest.approx(3 * 410**0.5 * MS), "noise": True}
    assert by_name["again"]["inclusive"]["after"]["samples"] == 50
    assert result["notes"][0].startswith("after: 20.00% of the samples were lost")


def test_shares_on_request(pair):
    assert changes(compare("--shares", *pair)) == {
        "slow": 25, "same": -23.75, "new": 17.5, "gone": -12.5, "again": -6.25}


def test_the_table(pair):
    def rows(*options):
        lines = perf_sf("diff", *options, *pair).stdout.splitlines()
        return [" ".join(line.split()) for line in lines if not line.startswith("#")]

    assert rows() == [
        "100.0 ms 400.0 ms +300.0 ms 4.00x libapp.so slow",
        "0 140.0 ms +140.0 ms new libapp.so new",
        "50.00 ms 0 -50.00 ms gone libapp.so gone",
        "200.0 ms 210.0 ms +10.00 ms ~ 1.05x libapp.so same",
        "50.00 ms 50.00 ms 0 ~ 1.00x libapp.so again"]
    assert rows("--children")[0] == "400.0 ms 800.0 ms +400.0 ms 2.00x libapp.so main"
    assert rows("--shares", "--percent-limit", "26.3") == [
        "25.00% 50.00% +25.00% 2.00x libapp.so slow", "50.00% 26.25% -23.75% 0.53x libapp.so same"]
    assert len(rows("--symbols", "same")) == 1


def test_sampling_rates_may_differ():
    before = profiles.recording("before", [Samples(400, ["main"], period=MS)])
    after = profiles.recording("after", [Samples(100, ["main"], period=4 * MS)])
    assert compare(before, after)["total"]["change"] == 0


def test_addresses_are_not_matched_across_builds():
    paths = [profiles.recording(name, [Samples(30, [first]), Samples(60, ["second"])])
             for name, first in (("one", "a"), ("two", "b"))]
    for path in paths:
        run(need_tool("strip"), path.parent / "libapp.so")
    assert [entry["name"] for entry in compare(*paths)["functions"]] == ["[unnamed]"]
    assert len(compare(paths[0], paths[0])["functions"]) == 2


def test_counted_costs_have_no_noise():
    calls = "ob={}/app\nfn=main\n1 10\ncfn=leaf\ncalls=2 5\n2 {cost}\nfn=leaf\n5 {cost}\n"
    result = compare(profiles.callgrind("a", calls.format("/old", cost=1000)),
                     profiles.callgrind("b", calls.format("/new", cost=1001)))
    assert changes(result) == {"leaf": 1}
    assert changes(result, "inclusive") == {"leaf": 1, "main": 1}


@pytest.mark.parametrize("name", [
    "perf-data/callchain-3.8.data", "callgrind/valgrind-instr-jumps.callgrind",
    "memprof/churn-s3m3.bin", "memprof/sysprof-p2.bin"])
def test_any_input_equals_itself(name):
    shutil.copy(shared(f"data/{name}"), "copy")
    result = compare(shared(f"data/{name}"), "copy")
    total = result["total"]["after"]["value"]
    assert total == sum(entry["self"]["before"]["value"] for entry in result["functions"]) > 0
    for entry in result["functions"]:
        assert entry["self"]["change"] == entry["inclusive"]["change"] == 0
        assert entry["inclusive"]["after"]["value"] <= total


def test_names_stay_text():
    path = profiles.recording(".")
    text = perf_sf("diff", path, path).stdout
    assert ESCAPES_SHOWN in text and not re.search("[\x00-\x09\x0b-\x1f]", text)
    assert ESCAPES_SHOWN in [entry["name"] for entry in compare(path, path)["functions"]]


def test_bad_requests(pair):
    counted = profiles.callgrind("counted", "fn=main\n1 10\n")
    assert "perf.data.old" in refusal("diff")
    assert "two profiles, not 3" in refusal("diff", *pair, counted)
    assert re.search("second profile.*cpu-clock.*Ir", refusal("diff", pair[0], counted))
    assert "also an input" in refusal("diff", counted, counted, "-o", counted)
    assert "give one of" in refusal("diff", "--json", "--html", *pair)
