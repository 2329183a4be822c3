# SPDX-License-Identifier: GPL-2.0-only
"""Summarise many recordings on a Dask cluster, merging them by build-id."""
import argparse
import sys

import perfsf

# This holds a merged profile, and the reason for each file that could not be read.
Part = tuple[perfsf.Profile, list[str]]
FAN_IN = 8


def load(path: str) -> Part:
    try:
        return perfsf.load(path, lines=False, timeline=False, jobs=1), []
    except (OSError, perfsf.Error) as error:
        return perfsf.merge([]), [str(error)]


def combine(*parts: Part) -> Part:
    return (perfsf.merge(profile for profile, _ in parts),
            [error for _, errors in parts for error in errors])


def summarise(paths: list[str], scheduler: str | None, workers: int | None) -> Part:
    from distributed import Client, LocalCluster

    cluster = scheduler or LocalCluster(n_workers=workers, host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        parts = client.map(load, paths, pure=False)
        while len(parts) > 1:
            parts = [client.submit(combine, *parts[start:start + FAN_IN])
                     for start in range(0, len(parts), FAN_IN)]
        result: Part = parts[0].result()
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", help="paths that every worker can read")
    parser.add_argument("--scheduler", help="a cluster's address; by default one is started here")
    parser.add_argument("--workers", type=int, help="for the cluster that is started here")
    parser.add_argument("-e", "--event")
    parser.add_argument("-n", "--functions", type=int, default=20, help="how many to show")
    parser.add_argument("-o", "--output", help="also export the sum, as in fleet.pb.gz")
    options = parser.parse_args()

    profile, errors = summarise(options.recordings, options.scheduler, options.workers)
    for error in errors:
        print(perfsf.printable(error), file=sys.stderr)
    if not profile.events:
        return 1
    event = profile.event(options.event)
    print(f"{len(options.recordings) - len(errors)} recordings, {event.samples} samples")
    costs = sorted(profile.functions(options.event), key=lambda cost: -cost.self)
    for function, own, *_ in costs[:options.functions]:
        print(perfsf.printable(f"{own / (event.total or 1):7.2%}  {function.name}  "
                               f"({function.object} {function.build_id[:12]})"))
    if options.output:
        profile.export(options.output, event=options.event)
    return bool(errors)


if __name__ == "__main__":
    sys.exit(main())
