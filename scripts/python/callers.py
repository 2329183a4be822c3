# SPDX-License-Identifier: GPL-2.0-only
"""The callers and the callees of one function."""
import argparse

import perfsf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("function")
parser.add_argument("-i", "--input", default="perf.data")
parser.add_argument("-e", "--event")
options = parser.parse_args()

profile = perfsf.load(options.input, lines=False, timeline=False)
total = profile.event(options.event).total or 1


def show(value: int, function: perfsf.Function) -> None:
    print(perfsf.printable(f"{value / total:9.2%}  {function.name}  ({function.object})"))


try:
    chosen = profile.function(options.function)
except perfsf.Error as error:
    parser.exit(1, perfsf.printable(str(error)) + "\n")

print("Callers:")
for call in profile.callers(chosen, options.event):
    show(call.value, call.caller)
print("Callees:")
for call in profile.callees(chosen, options.event):
    show(call.value, call.callee)
