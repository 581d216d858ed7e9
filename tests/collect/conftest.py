import shutil
from base64 import urlsafe_b64encode
from random import Random

import pytest
from collect.studies import client
from waiting import PATIENCE

from rejudge._studies import database

# Without these, Chromium calls out to its maker's services while the tests run.
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--disable-gpu",
]


@pytest.fixture(autouse=True)
def seeded_tokens(request, monkeypatch):
    """A study's tokens seed its every shuffle and sample."""
    random = Random(request.node.name)
    monkeypatch.setattr(
        database,
        "token_urlsafe",
        lambda size: urlsafe_b64encode(random.randbytes(size)).decode()[:22],
    )


@pytest.fixture
def http():
    with client() as opened:
        yield opened


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("The browser tests need Chromium on PATH (Debian: apt-get install chromium).")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens pages, and afterwards checks that none broke a policy or reached off the server."""
    contexts, faults = [], []

    def check_request(request):
        if not request.url.startswith("http://127.0.0.1:") or request.headers.get("referer"):
            faults.append(request.url)

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(*, phone=False):
        size = {"width": 360, "height": 640} if phone else {"width": 1200, "height": 900}
        contexts.append(
            browser.new_context(
                viewport=size, has_touch=phone, is_mobile=phone, reduced_motion="reduce"
            )
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("request", check_request)
        page.on("console", check_message)
        page.on("pageerror", faults.append)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
