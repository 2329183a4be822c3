"""Driving a terminal in tmux."""
import re
import shlex
import tempfile
import time
from pathlib import Path

from harness import PERF_SF, need_tool, run


class Terminal:
    """A tmux server of its own, whose pane runs one command."""

    def __enter__(self):
        # A socket's path must be short.
        self.directory = tempfile.TemporaryDirectory()
        self.socket = f"{self.directory.name}/tmux"
        return self

    def __exit__(self, *_):
        self.tmux("kill-server", check=False)
        self.directory.cleanup()

    def tmux(self, *arguments, **options):
        return run(need_tool("tmux"), "-u", "-f/dev/null", "-S", self.socket, *arguments,
                   **options).stdout

    def start(self, *arguments, size=(100, 30), before="", feed="", command="report"):
        """The shell notes the pid, the exit status, and the terminal's modes before and after."""
        command = shlex.join(map(str, [PERF_SF, command, *arguments]))
        Path("session").write_text(
            f"export LC_ALL=C.UTF-8 {before}; trap : INT; ulimit -c 0; stty -g >modes\n"
            f"echo shell text; {feed} sh -c 'echo $$ >pid; exec \"$@\"' sh {command} 2>errors\n"
            "status=$?; stty -g | cmp - modes && echo restored $status; read line\n")
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh session")

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def expect(self, pattern, absent=None):
        """Waits for the screen to match. A space in the pattern is any white space."""
        deadline = time.monotonic() + 30
        while True:
            text = self.screen()
            if re.search(pattern.replace(" ", r"\s+"), text) and not (absent and absent in text):
                return text
            assert time.monotonic() < deadline, text + Path("errors").read_text()
            time.sleep(0.02)

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            # Otherwise Escape and the next key could be read as one sequence.
            time.sleep(0.1 if key == "Escape" else 0)

    def expect_exit(self, status=0):
        self.expect(f"shell text (.|\n)*restored {status}\n")
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"
                         ) == "0 1 0\n"
