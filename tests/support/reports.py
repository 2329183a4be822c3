"""Reading what `report` prints, perf-sf's and perf's alike."""
import json
import re

from harness import perf_sf


def body(tool, *options):
    """The report's lines without comments and padding."""
    text = tool("report", "--stdio", *options).stdout
    return [line.rstrip() for line in text.splitlines() if line.strip() and line[0] != "#"]


def rows(tool, *options):
    """The cells of each line of a table that has no trees."""
    return [tuple(re.split(r"\s{2,}", line.strip())) for line in body(tool, "-g", "none", *options)]


def event(*options, index=0):
    return json.loads(perf_sf("report", "--json", *options).stdout)["events"][index]


def costs(*options, kind="self", unit="period", shared_names=False):
    """A map from the values of the sort keys, or from the only one, to a cost.

    In a real program two functions can have one name. With `shared_names` their costs are added.
    """
    result = {}
    for entry in event("-g", "none", *options)["entries"]:
        keys = tuple(entry["keys"].values())
        keys = keys if len(keys) > 1 else keys[0]
        assert shared_names or keys not in result, keys
        result[keys] = result.get(keys, 0) + entry[kind][unit]
    return result


def paths(tree, name=lambda node: node["symbol"]):
    """The nodes of a JSON tree by their path from the root."""
    result, path = {}, []
    for node in tree:
        path[node["depth"]:] = [name(node)]
        assert tuple(path) not in result
        result[tuple(path)] = node
    return result
