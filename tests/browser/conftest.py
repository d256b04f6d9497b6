"""One Chromium for the whole run, and a new daemon for each page."""

import importlib.util
import os
import shutil

import pytest

from daemon import Daemon


@pytest.fixture(scope="session")
def chromium():
    if not (shutil.which("chromium") and shutil.which("chromedriver")
            and importlib.util.find_spec("selenium")):
        stop = pytest.fail if os.environ.get("HINGED_NEEDS_BROWSER") else pytest.skip
        stop("The page was not tested, for want of Chromium. `make browser-test` installs it.")
    from browser import start_chromium
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def open_page(chromium):
    """Opens the page of a new daemon. The console must hold no error that the test has not read."""
    from browser import Page
    pages = []

    def open_it(*flags, **options):
        pages.append(Page(chromium, Daemon(*flags, **options)))
        return pages[-1]

    yield open_it
    errors = pages[-1].errors()
    chromium.get("about:blank")
    for page in pages:
        page.daemon.stop()
    chromium.get_log("browser")  # what leaving the page caused is not the next test's
    assert errors == []
