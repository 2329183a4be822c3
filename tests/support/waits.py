"""Records the threads of waits.c, and gives their times by perf-sf and by their own account."""
import json
from collections import namedtuple

from harness import compiled, perf_sf

# A thread's life lies between inner and outer.
Account = namedtuple("Account", "tid cpu runnable inner outer")
STATES = "on-cpu", "off-cpu", "runnable"


def waits_program():
    return compiled("gcc", "-O1", "-g", "-pthread", "-fno-omit-frame-pointer", "waits.c",
                    name="waits")


def accounts(output):
    return {name: Account(*map(int, numbers))
            for name, *numbers in map(str.split, output.splitlines())}


def costs_by(key, event, *options):
    """The self cost for each value of a sort key."""
    text = perf_sf("report", "-f", "--json", "-g", "none", "--no-children", "-e", event, "-s", key,
                   *options).stdout
    return {next(iter(entry["keys"].values())): entry["self"]["period"]
            for entry in json.loads(text)["events"][0]["entries"]}


def times_by_thread(event):
    return {int(str(thread).split(":")[0]): time for thread, time in costs_by("tid", event).items()}
