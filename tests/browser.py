"""Reports in a real Chromium."""

from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support import program

DESKTOP = {"width": 1200, "height": 900}
PHONE = {"width": 375, "height": 740}

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def opened(path, viewport=DESKTOP):
    """Yield a Playwright page that shows a file. Fail on a console error, a dialog, or a request for anything else."""
    address, problems = Path(path).resolve().as_uri(), []

    def allow_only_the_file(route):
        if route.request.url == address:
            route.continue_()
        else:
            problems.append(f"request for {route.request.url}")
            route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=_QUIET)
        try:
            page = browser.new_page(viewport=viewport)
            page.route("**/*", allow_only_the_file)
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("dialog", lambda dialog: (problems.append(f"dialog {dialog.message}"), dialog.dismiss()))
            page.goto(address)
            yield page
        finally:
            browser.close()
    assert not problems, problems


def fits(page, viewport=PHONE):
    """Whether the page can be read at that size without scrolling sideways."""
    page.set_viewport_size(viewport)
    return page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
