"""The columns of a million samples."""
import os
import sys

import programs
from harness import BUILD, perf_sf
from measure import Row, measure
from scaled import repeated, sample_count

TO_PANDAS = """import pandas, perfsf
print(len(pandas.DataFrame(perfsf.load("million.data").columns())))"""


def rows():
    perf_sf("record", "-F", 10000, "--", *programs.threads(4))
    count = repeated("perf.data", "million.data", times=10**6 // sample_count("perf.data") + 1)
    options = dict(env={**os.environ, "PYTHONPATH": str(BUILD / "python")})
    columns = measure(sys.executable, "-c", "import perfsf; perfsf.load('million.data').columns()",
                      **options)
    yield Row(f"Load {count:,} samples with lines and inlines, and take their columns",
              f"{columns.wall:.2f} s, {columns.peak_mb:.0f} MB", "", "under 1 s", columns.wall < 1)
    yield Row("The same into a DataFrame, with importing pandas",
              f"{measure(sys.executable, '-c', TO_PANDAS, **options).wall:.2f} s")
