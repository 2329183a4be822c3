"""Drives a recorder that runs in the background, without depending on how fast it is."""
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import PERF_SF
from recordings import wait_until


def finished_files(output="perf.data"):
    return sorted(Path().glob(f"{output}.[0-9]*"))


class Recorder(subprocess.Popen):
    """Records a shell, which takes its commands from the test."""

    def __init__(self, *options, output="perf.data"):
        self.output = output
        super().__init__([PERF_SF, "record", "-q", "-e", "cpu-clock:u", "-o", output, *options,
                          "--", "sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, command):
        """Returns the command's first line of output, once it has ended."""
        print(f'echo "$({command})"', file=self.stdin, flush=True)
        return self.stdout.readline().strip()

    def start(self, command):
        """Returns the command's pid."""
        print(f"{command} & echo $!", file=self.stdin, flush=True)
        return int(self.stdout.readline())

    def rotate(self):
        """Returns the file that was finished."""
        before = set(finished_files(self.output))
        self.send_signal(signal.SIGUSR2)
        wait_until(lambda: set(finished_files(self.output)) - before and Path(self.output).exists())
        return finished_files(self.output)[-1]


@contextmanager
def recording(*options, **named):
    with Recorder(*options, **named) as recorder:
        try:
            recorder.run(":")
            yield recorder
        except BaseException:
            recorder.terminate()
            raise
    assert recorder.returncode == 0
