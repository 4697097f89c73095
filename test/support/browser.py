"""Headless Chromium, with the operations that the console's tests need."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP_SIZE, PHONE_SIZE = (1280, 800), (390, 844)
TIMEOUT_S = 60


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url, size=DESKTOP_SIZE):
        self.resize(size)
        self.driver.get(url)

    def resize(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def __getitem__(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def press_keys(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def click(self, selector):
        self._wait_until_clickable(selector).click()

    def double_click(self, selector):
        """The pause lets the page react to the first click, as it does for a person."""
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.click(self._wait_until_clickable(selector)).pause(0.25).click().perform()

    def is_in_viewport(self, selector):
        """Return whether the element is on screen and uncovered, without scrolling."""
        script = """const box = arguments[0].getBoundingClientRect();
            const x = box.x + box.width / 2;
            return [box.top + 2, box.bottom - 2].every(
              (y) => arguments[0].contains(document.elementFromPoint(x, y)));"""
        return self.driver.execute_script(script, self[selector])

    def wait_until(self, condition):
        wait = WebDriverWait(self.driver, TIMEOUT_S, 0.05, [StaleElementReferenceException])
        try:
            return wait.until(lambda _: condition())
        except TimeoutException as error:
            raise AssertionError(f"timed out; the page shows:\n{self['body'].text}") from error

    def wait_for_text(self, selector, text):
        self.wait_until(lambda: text.lower() in self[selector].text.lower())

    def _wait_until_clickable(self, selector):
        self.wait_until(lambda: self[selector].is_enabled() and self[selector].is_displayed())
        return self[selector]


@contextmanager
def open_chromium():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # Chromium's sandbox cannot run as root, as CI does.
    for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--no-proxy-server"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield Page(driver)
