"""A page in Chromium, which is found on PATH or named by `CHROMIUM`."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@contextmanager
def visiting(url, size=(1400, 1000)):
    """Yields the Playwright page. A script error, or a request beyond this machine, fails the test."""
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium")
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        context = browser.new_context(viewport=dict(zip(("width", "height"), size, strict=True)))
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.route(re.compile(r"^https?://(?!(127\.0\.0\.1|localhost)[:/])"), refuse)
        page = context.new_page()
        try:
            page.goto(url)
            if "#" in url:  # a server's page first hands in its token
                page.wait_for_selector("#advice", state="detached")
            page.wait_for_load_state()
            yield page
        finally:
            browser.close()
            assert faults == []


def shown_frames(page):
    """The frame that each screen shows, once all show one."""
    page.wait_for_function("[...document.querySelectorAll('.screen')].every(s => s.dataset.frame)")
    return page.locator(".screen").evaluate_all("all => all.map(screen => Number(screen.dataset.frame))")


def fits_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
