# SPDX-License-Identifier: GPL-2.0-only
"""Export samples, stacks and functions to a new SQLite database."""
import argparse
import os
import sqlite3

import perfsf

SCHEMA = """
CREATE TABLE events (id INTEGER PRIMARY KEY, name TEXT, unit TEXT);
CREATE TABLE functions (id INTEGER PRIMARY KEY, name TEXT, object TEXT, file TEXT, inlined INTEGER);
-- Depth 0 is the innermost frame.
CREATE TABLE frames (stack INTEGER, depth INTEGER, function INTEGER, file TEXT, line INTEGER,
                     PRIMARY KEY (stack, depth));
CREATE TABLE samples (time INTEGER, value INTEGER, event INTEGER, pid INTEGER, tid INTEGER,
                      cpu INTEGER, stack INTEGER, function INTEGER);
"""
SAMPLE_COLUMNS = ["time", "value", "event", "pid", "tid", "cpu", "stack", "function"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("database")
parser.add_argument("-i", "--input", default="perf.data")
options = parser.parse_args()
if os.path.exists(options.database):
    parser.exit(1, f"{options.database} exists already\n")

profile = perfsf.load(options.input)
columns = profile.columns()
functions = profile.function_table
ids = {function: number for number, function in enumerate(functions)}
text = perfsf.printable

with sqlite3.connect(options.database) as database:
    database.executescript(SCHEMA)
    database.executemany("INSERT INTO events VALUES (?, ?, ?)", (
        (number, text(event.name), event.unit) for number, event in enumerate(profile.events)))
    database.executemany("INSERT INTO functions VALUES (?, ?, ?, ?, ?)", (
        (number, text(function.name), text(function.object), text(function.file), function.inlined)
        for number, function in enumerate(functions)))
    database.executemany("INSERT INTO frames VALUES (?, ?, ?, ?, ?)", (
        (stack, depth, ids[frame.function], text(frame.file), frame.line)
        for stack in set(columns["stack"]) for depth, frame in enumerate(profile.stack(stack))))
    database.executemany("INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                         zip(*(columns[name] for name in SAMPLE_COLUMNS)))
