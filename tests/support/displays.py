"""Driving a page in headless Chromium or Firefox, and a terminal in tmux."""
import os
import re
import shlex
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.ui import WebDriverWait

from harness import PERF_SF, in_env, need_tool, run

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1200,800"]
ROW_HEIGHT = 19


def chromium(downloads=None):
    options = webdriver.ChromeOptions()
    if downloads:
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.binary_location = need_tool("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(need_tool("chromedriver")), options=options)


def firefox(downloads=None):
    options = webdriver.FirefoxOptions()
    options.binary_location = need_tool("firefox-esr")
    for flag in "--headless", "--width=1200", "--height=800":
        options.add_argument(flag)
    # In this mode it resolves no name, so it asks no server for updates or lists.
    options.set_preference("network.dns.disabled", True)
    if downloads:
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options=options, service=FirefoxService(
        str(in_env("geckodriver", "geckodriver")), log_path=os.devnull))


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, fragment=""):
        url = Path(path).absolute().as_uri()
        self.driver.get(url + fragment)
        # After Back or Forward, Firefox can return before it has left the old page.
        self.wait(lambda: self.driver.current_url.startswith(url))
        self.wait(lambda: self.text("status") or "cannot be shown" in self.text("notes"))
        assert self.text("status"), self.text("notes")

    def wait(self, condition):
        return WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def find(self, name):
        return self.driver.find_element("id", name)

    def text(self, name):
        """Once the page has caught up with what was done to it."""
        return self.driver.execute_async_script(
            "requestAnimationFrame(() => arguments[1](document.getElementById(arguments[0])"
            ".textContent))", name)

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def pointer(self, name, fraction, y):
        element = self.find(name)
        size = element.size
        return webdriver.ActionChains(self.driver, duration=0).move_to_element_with_offset(
            element, int((fraction - 0.5) * size["width"]), int(y - size["height"] / 2))

    def box(self, fraction, depth):
        """The tooltip of the box at a point of the flame graph."""
        self.pointer("flames", fraction, (depth + 0.5) * ROW_HEIGHT).perform()
        return self.find("tip").text.split("\n")

    def colour(self, fraction, depth):
        return self.driver.execute_script(
            "const canvas = document.getElementById('flames');"
            "return [...canvas.getContext('2d').getImageData(canvas.width * arguments[0],"
            " arguments[1], 1, 1).data]", fraction, depth * ROW_HEIGHT + 2)

    def table(self, rows="#rows tr"):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map("
            "row => [...row.cells].map(cell => cell.textContent))", rows)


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
