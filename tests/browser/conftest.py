import pytest
from playwright.sync_api import sync_playwright

from support import chromium, researcher
from support.visitor import Visitor


# Not for the whole session: while Playwright runs, `asyncio.run` cannot.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield chromium.launch(playwright)


@pytest.fixture
def new_page(browser):
    """Each page is in a browser of its own. A script error on any fails the test."""
    contexts, errors = [], []

    def make(**options):
        contexts.append(context := browser.new_context(**chromium.LAPTOP | options))
        context.on("weberror", lambda error: errors.append(str(error.error)))
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def visit(server, new_page):
    def open_(slug, by="mouse", **options):
        page = new_page(**(chromium.PHONE if by == "touch" else {}) | options)
        page.goto(f"{server.url}/s/{slug}")
        return Visitor(page, by)

    return open_


@pytest.fixture
def short(api, faces, name):
    """Opens a study of a few trials, with no warm-up and no controls."""

    def open_(trials=2, **changes):
        groups = {"real": {"truth": "real", "per_participant": trials}}
        changes = {"groups": groups, "warmup": None, "controls": {}} | changes
        return researcher.open_study(api, name, **changes)

    return open_


@pytest.fixture
def console(api, new_page):
    page = new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(120_000)
    page.goto(researcher.ok(api.post("/v1/sign-in-links"))["url"])
    page.wait_for_selector("text=Your collections")
    return page
