"""perf-sf diff with several runs a side, limits that fail a job, and Markdown."""
import html
import json
import re
import statistics
import struct
from pathlib import Path

import pytest

import profiles
from harness import DATA, compiled, need_tool, perf_sf, refusal, run
from profiles import Samples

# The two-sided 99% points of Student's t, from the published table, by degrees of freedom.
T_99 = {1: 63.657, 2: 9.925, 3: 5.841, 4: 4.604, 6: 3.707, 7: 3.499, 8: 3.355, 30: 2.750}
BEFORE, SLOWER = [1000, 1020, 980, 1010, 990], [1200, 1230, 1170, 1210, 1190]
SCATTERED = [700, 1700, 1000, 1500, 1100]


def runs(side, costs, name="parse"):
    """Counted profiles in which main calls a function of these costs, and has 2000 of its own."""
    return [f"--{side}"] + [profiles.callgrind(
        f"{side}{i}", f"ob=app\nfn=main\n1 2000\ncfn={name}\ncalls=1 5\n2 {cost}\n"
                      f"fn={name}\n5 {cost}\n") for i, cost in enumerate(costs)]


def gate(before, after, *conditions, options=("--json",), name="parse"):
    return perf_sf("diff", *runs("before", before, name), *runs("after", after, name), *options,
                   *(f"--fail-if={condition}" for condition in conditions), check=False)


def verdicts(result):
    return result.returncode, [entry["result"] for entry in json.loads(result.stdout)["gate"]]


@pytest.mark.parametrize("sizes", [(1, 2), (2, 2), (4, 1), (3, 3), (4, 5), (4, 6), (4, 28)])
def test_the_margin_is_students(sizes):
    sides = [[1000 + 37 * (i * i + size) % 101 for i in range(size)] for size in sizes]
    degrees = sum(sizes) - 2
    variance = sum(statistics.pvariance(side) * len(side) for side in sides) / degrees
    total = json.loads(gate(*sides).stdout)["total"]
    assert total["change"] == pytest.approx(statistics.mean(sides[1]) - statistics.mean(sides[0]),
                                            abs=1e-6)
    assert total["margin"] == pytest.approx(
        T_99[degrees] * (variance / sizes[0] + variance / sizes[1]) ** 0.5, rel=2e-4)


def test_one_slow_run_neither_hides_a_change_nor_makes_one():
    disturbed = [1000, 1020, 980, 1010, 1300]
    result = gate(disturbed, SLOWER, "parse>10%")
    assert verdicts(result) == (3, ["failed"])
    # Yuen's test: 1300 and 1230 count as 1020 and 1210 in the variance, and not at all in the mean.
    squares = 5 * sum(map(statistics.pvariance, ([1000, 1020, 980, 1010, 1020],
                                                 [1200, 1210, 1170, 1210, 1190])))
    cost = json.loads(result.stdout)["gate"][0]["cost"]
    assert cost["change"] - cost["margin"] == pytest.approx(
        min(138, 1192.5 - 1002.5 - T_99[6] * (squares / 6 / 2) ** 0.5), abs=0.1)
    assert verdicts(gate(BEFORE, [1000, 1020, 980, 1010, 3000], "parse>10%")) == (
        0, ["within noise"])


def timed_gate(before, after, turns, *options):
    """`turns` has the side of each run in the order of time. A unit of cost is ten samples."""
    costs, files = {"b": list(before), "a": list(after)}, {"b": [], "a": []}
    for turn, side in enumerate(turns):
        samples = [Samples(10 * costs[side].pop(0), ["main"])]
        files[side].append(profiles.recording(f"run{turn}", samples, start=(turn + 1) * 10**11))
    return perf_sf("diff", "--fail-if=total>5%", *(options or ["--json"]), "--before", *files["b"],
                   "--after", *reversed(files["a"]), check=False)


SPELLS = [739, 486, 478, 497, 732], [1131, 801, 779, 821, 1208]


@pytest.mark.parametrize("turns, paired", [
    ("bababababa", True), ("baabbaabba", True), ("bbbbbaaaaa", False), ("bababbaaba", False),
    ("babababab", False), ("babababa", False)])
def test_runs_that_took_turns_are_judged_as_pairs(turns, paired):
    result = timed_gate(*SPELLS, turns)
    assert json.loads(result.stdout)["paired"] == paired
    assert verdicts(result) == ((3, ["failed"]) if paired else (0, ["within noise"]))


def test_the_margin_of_pairs_is_students():
    before, after = [100, 200, 150, 120, 180], [130, 220, 200, 130, 190]
    shares = [(a - b) / (a + b) for b, a in zip(before, after)]
    least = statistics.mean(shares) - T_99[4] * statistics.stdev(shares) / 5 ** 0.5
    total = json.loads(timed_gate(before, after, "ba" * 5).stdout)["total"]
    assert total["change"] - total["margin"] == pytest.approx(least * (150 + 174) * 10**7, rel=1e-3)


def test_one_slow_run_in_a_pair_neither_hides_a_change_nor_makes_one():
    assert verdicts(timed_gate([100, 102, 98, 101, 130], [120, 123, 117, 121, 119], "ba" * 5)) == (
        3, ["failed"])
    assert verdicts(timed_gate([100, 102, 98, 101, 99], [101, 100, 99, 102, 300], "ba" * 5)) == (
        0, ["within noise"])


def test_growth_within_noise_is_told_wherever_the_output_goes():
    said = gate(BEFORE, SCATTERED, "parse>10%", options=("-o", "comment.md")).stderr
    assert "parse>10%: within noise: 1000 -> 1200 (+20.0%" in said and "more or longer runs" in said
    assert gate(BEFORE, BEFORE, "parse>10%", options=("-o", "comment.md")).stderr == ""


def test_a_command_that_failed_does_not_pass():
    """A child of the command may fail."""
    good = "sh -c 'sleep 0.1; exit 2'; exit 0"
    for name, end in ("good", good), ("bad", "exit 1"), ("killed", "kill -KILL $$"):
        perf_sf("record", "-e", "cpu-clock:u", "-N", "-o", name, "--", "sh", "-c",
                f"while [ $((i += 1)) -lt 30000 ]; do :; done; {end}", check=False)
    for sides, said in [(("good", "bad"), "bad exited with 1, unlike that of good"),
                        (("bad", "good"), "bad exited with 1, unlike that of good"),
                        (("bad", "killed"), "killed was killed by signal 9, unlike that of bad")]:
        result = perf_sf("diff", *sides, "--fail-if", "total>5%", check=False)
        assert result.returncode == 1 and f"{said}, so its cost cannot be judged" in result.stderr
        assert said in perf_sf("diff", *sides).stdout
    assert "total>5%: ok" in perf_sf("diff", "bad", "bad", "--fail-if", "total>5%").stdout


def test_a_cost_must_pass_both_its_limit_and_noise():
    conditions = "total>5%", "parse>10%", "parse > 20 %", "self:main>0%", "app:main>7%"
    result = gate(BEFORE, SLOWER, *conditions)
    assert verdicts(result) == (3, ["failed", "failed", "ok", "ok", "ok"])
    assert result.stderr.splitlines()[1:] == [
        "perf-sf: parse>10%: failed: 1000 -> 1200 (+20.0%, noise 4.1%)"]
    assert verdicts(gate(BEFORE, SCATTERED, "parse>10%")) == (0, ["within noise"])
    assert verdicts(gate(SLOWER, BEFORE, "parse>0%", "total>0%")) == (0, ["ok", "ok"])
    assert verdicts(gate([1000], [1101], "parse>10%")) == (3, ["failed"])
    assert verdicts(gate([0], [5], "parse>1000%")) == (3, ["failed"])


def test_shares_are_limited_on_request():
    result = gate(BEFORE, SLOWER, "parse>12%", "parse>13%", options=("--json", "--shares"))
    assert verdicts(result) == (3, ["failed", "ok"])


def test_runs_that_agree_keep_their_sampling_noise():
    before, after = (profiles.recording(name, [Samples(count, ["main"])])
                     for name, count in (("a", 10), ("b", 13)))
    result = perf_sf("diff", "--json", "--fail-if", "total>5%", "--before", *[before] * 5,
                     "--after", *[after] * 4)
    assert verdicts(result) == (0, ["within noise"])
    assert json.loads(result.stdout)["total"]["after"] == {
        "value": 13 * 10**6, "samples": 52, "percent": 100}


def test_a_real_slowdown_fails():
    program = compiled("gcc", "-O2", "-g", "three-parts.c", name="three-parts")
    for i in range(5):
        for side, percent in ("before", 100), ("after", 600):
            perf_sf("record", "-e", "cpu-clock:u", "-N", "-F", 4000, "-o", f"{side}{i}", "--",
                    program, 8, percent)
    result = perf_sf("diff", "--before", *Path().glob("before?"), "--after", *Path().glob("after?"),
                     "--fail-if", "parse>100%", "--fail-if", "plan>100%", check=False)
    assert result.returncode == 3
    assert re.findall(r"# Gate: +(\w+)>100%: failed", result.stdout) == ["parse"]


@pytest.mark.parametrize("name", [
    "parse", "operator||<a>", "a\\|b", "`x` ``y", "<img src=x> @octocat #1 www.a.b [a](b) *c*"])
def test_markdown_keeps_names_as_text(name):
    result = gate(BEFORE, SLOWER, f"{name}>10%", options=("-o", "comment.md"), name=name)
    page = run(need_tool("cmark-gfm"), "--unsafe", "-e", "table", "-e", "autolink",
               "comment.md").stdout
    rows = [[html.unescape(re.sub("</?(code|strong)>", "", cell))
             for cell in re.findall(r"<td.*?>(.*?)</td>", row)] for row in page.split("<tr>")]
    assert result.returncode == 3 and "gate failed" in page
    assert [f"{name}>10%", "failed", "1000", "1200", "+20.0%", "4.1%"] in rows
    assert ["Total", "", "3000", "3200", "+200", "1.07x"] in rows
    assert [name, "app", "1000", "1200", "+200", "1.20x"] in rows
    assert not re.search("<(img|a|em)", page)


def test_markdown_fits_a_comment():
    body = "".join(f"fn=f{i}{'x' * 5000}\n1 {i + 1}\n" for i in range(100))
    path = profiles.callgrind("many", body)
    text = perf_sf("diff", "--markdown", path, path).stdout
    assert len(text) < 65536 and "Functions left out: 70." in text


def test_a_gate_that_cannot_judge_does_not_pass():
    files = [*runs("before", BEFORE), *runs("after", SLOWER)]
    assert "no function matches 'prase'" in refusal("diff", *files, "--fail-if", "prase>5%")
    empty = profiles.callgrind("empty", "fn=main\n1 0\n")
    assert "empty has no cost" in refusal("diff", *files, empty, "--fail-if", "total>5%")
    assert "absent" in refusal("diff", *files, "absent")
    whole = (DATA / "format-2.perf.data").read_bytes()
    start, size = struct.unpack_from("<QQ", whole, 40)
    Path("cut").write_bytes(whole[:start + size * 3 // 4])
    result = perf_sf("diff", DATA / "format-2.perf.data", "cut", "--fail-if", "total>5%",
                     check=False)
    assert result.returncode == 1 and "cannot be judged" in result.stderr
    for condition in "total", "total>5", ">5%", "total>-1%", "total>nan%", "total<5%":
        assert "not of the form" in refusal("diff", *files, "--fail-if", condition)
    assert "both --before and --after" in refusal("diff", *files[:3])
    assert "both --before and --after" in refusal("diff", empty, *files)
