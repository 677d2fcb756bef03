"""Chromium and Firefox as installed, on a laptop's screen."""

import shutil
import time

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException

NAMES = ("chromium", "firefox")
TIME_ZONE = "Asia/Tokyo"


def start(name, downloads, environment):
    """Skips the test where the browser or its driver is missing, so that nothing is fetched."""
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = _program("chromium", "chromium-browser")
        for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage"):
            options.add_argument(argument)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        service = webdriver.ChromeService(_program("chromedriver"), env=environment)
        driver = webdriver.Chrome(options, service)
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = _program("firefox-esr", "firefox")
        options.add_argument("-headless")
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        service = webdriver.FirefoxService(_program("geckodriver"), env=environment)
        driver = webdriver.Firefox(options, service)
    driver.set_window_size(1366, 768)
    return driver


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"{names[0]} is not on the PATH"
    )


def one(within, selector):
    return within.find_element("css selector", selector)


def texts(within, selector):
    """Of the elements that are visible."""
    found = within.find_elements("css selector", selector)
    return [element.text for element in found if element.is_displayed()]


def click(within, selector):
    element = one(within, selector)
    element.parent.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    element.click()


def eventually(condition):
    """Its first true value."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except WebDriverException:
            pass
        time.sleep(0.05)
    pytest.fail("It never happened.")
