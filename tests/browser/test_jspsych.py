from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from support import chromium
from support.researcher import table
from support.server import REPO


@pytest.fixture
def other_site():
    chromium.from_npm("jspsych")
    handler = partial(SimpleHTTPRequestHandler, directory=REPO)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_the_jspsych_example_runs_a_study_from_an_allowed_origin(
    api, server, short, new_page, other_site
):
    slug, page = short(origins=[other_site], completion_code="C0DE"), new_page()
    page.goto(f"{other_site}/examples/jspsych/index.html?server={server.url}&study={slug}")
    page.click("button >> text=Start")
    for key in ("Home", "End"):
        page.press("input[type=range]", key)
        page.click("button >> text=Continue")
    page.click("text=Yes, use my answers")
    page.wait_for_selector("text=C0DE")
    assert [row["rating"] for row in table(api, slug)] == ["1", "7"]
