# SPDX-License-Identifier: GPL-2.0-only
"""The source lines that cost the most."""
import argparse

import perfsf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-i", "--input", default="perf.data")
parser.add_argument("-e", "--event")
parser.add_argument("-n", "--lines", type=int, default=20, help="how many to show")
options = parser.parse_args()

profile = perfsf.load(options.input, timeline=False)
total = profile.event(options.event).total
hot = sorted(profile.lines(options.event), key=lambda cost: -cost.self)

for cost in hot[:options.lines]:
    if cost.self:
        place = f"{cost.file}:{cost.line}" if cost.line else cost.function.object
        print(perfsf.printable(f"{cost.self / total:7.2%}  {cost.function.name}  {place}"))
