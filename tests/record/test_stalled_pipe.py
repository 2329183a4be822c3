"""A recorder whose reader has stopped."""
import fcntl
import os
import select
import signal

import pytest

from harness import PERF_SF, perf_sf
from recordings import running, service, wait_until


@pytest.fixture
def stalled(request):
    """A recorder that has filled its pipe, and the pipe's two ends."""
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 16)
    with (open(reading, "rb") as reader, open(writing, "wb") as writer,
          running(PERF_SF, "record", "--call-graph", "dwarf", "-o", "-", service(), "spin",
                  request.param, stdout=writer) as process):
        wait_until(lambda: not select.select([], [writer], [], 0)[1])
        writer.close()
        yield process, reader


@pytest.mark.parametrize("stalled, number", [(60000, signal.SIGINT), (30, signal.SIGTERM)],
                         indirect=["stalled"])
def test_a_signal_ends_it(stalled, number):
    process, _ = stalled
    process.send_signal(number)
    assert process.wait(30) == 1
    assert "reader of standard output has stalled" in process.stderr.read()


@pytest.mark.parametrize("stalled", [60000], indirect=True)
def test_a_reader_that_goes_on_gets_everything(stalled):
    process, reader = stalled
    process.send_signal(signal.SIGTERM)
    recording = reader.read()
    assert process.wait(30) == 0
    assert b"cut short" not in perf_sf("script", "-i", "-", input=recording, text=False).stderr
