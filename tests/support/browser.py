"""Headless Chromium, which may reach nothing but the app under test."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET) as browser,
    ):
        yield browser


@contextmanager
def visit(browser, address, **device):
    """A new user's page, and the list of what it asked other sites for, all of which is refused."""
    elsewhere = []

    def refuse(route):
        elsewhere.append(route.request.url)
        route.abort()

    with browser.new_context(**device) as context:
        context.route(lambda url: not url.startswith(address), refuse)
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(address)
        yield page, elsewhere
