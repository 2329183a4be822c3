"""Driving a page in headless Chromium or Firefox."""
import os
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.ui import WebDriverWait

from harness import in_env, need_tool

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
