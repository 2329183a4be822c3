# SPDX-License-Identifier: GPL-2.0-only
"""Fail when a function's cost passes its budget: a performance gate for CI."""
import argparse
import sys

import perfsf


def budget(text: str) -> tuple[str, float, bool]:
    name, limit = text.rsplit("=", 1)
    return name, float(limit.removesuffix("%")), limit.endswith("%")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("budgets", nargs="+", type=budget, metavar="FUNCTION=LIMIT",
                    help="a share such as parse=12%%, or a cost in the event's unit")
parser.add_argument("-i", "--input", default="perf.data")
parser.add_argument("-e", "--event")
parser.add_argument("--self", action="store_true", help="leave out the cost of callees")
options = parser.parse_args()

profile = perfsf.load(options.input, lines=False, timeline=False)
event = profile.event(options.event)
costs = {cost.function: cost.self if options.self else cost.inclusive
         for cost in profile.functions(options.event)}

failed = False
for name, limit, is_share in options.budgets:
    try:
        spent = costs.get(profile.function(name), 0)
    except perfsf.Error as error:
        # A misspelt or renamed function must fail, and not count as costing nothing.
        parser.exit(2, perfsf.printable(str(error)) + "\n")
    amount, unit = (100 * spent / (event.total or 1), "%") if is_share else (spent, event.unit)
    print(f"{'OVER' if amount > limit else 'ok':4}  {name}: {amount:.2f} of {limit:.2f} {unit}")
    failed |= amount > limit
sys.exit(failed)
