import os
import secrets

import httpx
import pytest

from support import researcher
from support.server import REPO, Server

# Several tests run at once, so no library should take every core for itself.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One running `fauxface up`, shared by the tests that leave it as they found it."""
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    """A researcher's connection."""
    with server.api() as client:
        yield client


@pytest.fixture(scope="session")
def public(server):
    """A connection with no key."""
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def name():
    """Not yet taken, as a collection's name or a study's slug."""
    return f"t-{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def data():
    folder = REPO.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def faces(api):
    researcher.upload(api, "faces", researcher.faces())
