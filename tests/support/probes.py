"""Looking at a server from outside."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import asyncpg
import httpx

from fauxface.local.ports import free_port
from support.server import Server


def sql(url: str, query: str) -> Any:
    """The first value that the query gives."""

    async def ask() -> Any:
        connection = await asyncpg.connect(url, timeout=30)
        try:
            return await connection.fetchval(query)
        finally:
            await connection.close()

    return asyncio.run(ask())


def answers(server: Server) -> bool:
    """Whether the API takes the home's key, which it has to look up in the database."""
    headers = {"Authorization": f"Bearer {server.key}"}
    try:
        reply = httpx.get(f"{server.url}/v1/collections", headers=headers, trust_env=False)
    except httpx.TransportError:
        return False
    return reply.is_success


def failure(server: Server, *args: object) -> str:
    """What a command says when it fails as it should: with status 1, and no traceback."""
    done = server.run(*args, check=False)
    said = done.stdout + done.stderr
    assert done.returncode == 1, said
    assert "Traceback" not in said
    return " ".join(said.split())


def no_network(cache: object) -> dict[str, str]:
    """Variables that send downloads to a closed port, and hide the packages fetched so far."""
    closed = f"http://127.0.0.1:{free_port()}"
    proxies = {"https_proxy": closed, "http_proxy": closed, "no_proxy": "127.0.0.1"}
    upper = {name.upper(): value for name, value in proxies.items()}
    return proxies | upper | {"RATTLER_CACHE_DIR": str(cache)}


@contextmanager
def squatting(port: int) -> Iterator[socket.socket]:
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setblocking(False)
        yield listener
