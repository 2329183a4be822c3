"""How often diff --fail-if is wrong. Each comparison has recordings of its own."""
import json

from harness import compiled, perf_sf
from measure import Row

RUNS, COMPARISONS, SLOWDOWNS = 5, 50, 20
# About 0.15 s a run. Real jobs are longer, which only lowers their noise.
ROUNDS, FREQUENCY = 30, 10000


def compare(percent):
    """Records the sides in turn, and gives the exit status and the verdict on parse."""
    program = compiled("gcc", "-O2", "-g", "three-parts.c", name="three-parts")
    sides = {"before": 100, "after": percent}
    for run in range(RUNS):
        for side, work in sides.items():
            # This unwinder starts sooner, which matters over 700 recordings.
            perf_sf("record", "-N", "--unwinder", "user", "-e", "cpu-clock", "-F", FREQUENCY,
                    "-o", f"{side}{run}", "--", program, ROUNDS, work)
    files = [word for side in sides
             for word in (f"--{side}", *(f"{side}{run}" for run in range(RUNS)))]
    result = perf_sf("diff", "--json", "--fail-if", "total>5%", "--fail-if", "parse>10%", *files,
                     check=False)
    assert result.returncode in (0, 3), result.stderr
    return result.returncode, json.loads(result.stdout)["gate"][1]


def rows():
    alarms = sum(compare(100)[0] == 3 for _ in range(COMPARISONS))
    yield Row(f"Alarms in {COMPARISONS} comparisons of an unchanged program, {RUNS} runs a side",
              str(alarms), "", "at most 1", alarms <= 1)
    verdicts = [compare(120)[1] for _ in range(SLOWDOWNS)]
    caught = sum(verdict["result"] == "failed" for verdict in verdicts)
    growths = [verdict["growth"] for verdict in verdicts]
    yield Row("A function with a third of the time made 20% slower: times caught",
              f"{caught} of {SLOWDOWNS} (measured as {min(growths):.0f}% to {max(growths):.0f}%)",
              "", "every time", caught == SLOWDOWNS)
