import httpx
import pytest

from support.researcher import ok

MARK = {"X-Fauxface-Console": "1"}


@pytest.fixture
def browser(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


def test_the_link_that_up_prints_signs_in_once_and_is_no_session_itself(server, browser):
    secret = server.output.split("#sign-in=")[1].split()[0]
    assert (
        browser.get("/v1/keys", headers={"Cookie": f"fauxface-{server.port}={secret}"}).status_code
        == 401
    )
    ok(browser.post("/v1/session", json={"secret": secret}, headers=MARK))
    assert ok(browser.get("/v1/keys"))
    assert browser.post("/v1/session", json={"secret": secret}, headers=MARK).status_code == 401


def test_a_cookie_alone_changes_nothing_and_ends_at_sign_out(server, browser):
    assert browser.post("/v1/session", json={"secret": server.key}).status_code == 403
    ok(browser.post("/v1/session", json={"secret": server.key}, headers=MARK))
    assert browser.post("/v1/keys", json={"name": "forged"}).status_code == 403
    asking = {"Origin": "http://127.0.0.1:1", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in browser.options("/v1/keys", headers=asking).headers
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
    ok(browser.delete("/v1/session", headers=MARK))
    assert browser.get("/v1/keys", headers=cookie).status_code == 401
    assert browser.get("/").headers["content-security-policy"].startswith("default-src 'self'")
