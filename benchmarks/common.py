"""What the benchmarks share."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from support.server import REPO, Server

SHARED = REPO.parent / "shared"


@contextmanager
def running(**env: object) -> Iterator[tuple[Server, httpx.Client]]:
    with (
        tempfile.TemporaryDirectory() as home,
        Server(Path(home), **env) as server,
        server.api() as api,
    ):
        yield server, api


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def show(what: str, ratio: float, detail: str) -> None:
    print(f"{what:<58}{ratio:7.2f} x   {detail}", flush=True)


def peer_env(**more: object) -> dict[str, str]:
    return os.environ | {name: str(value) for name, value in more.items()}
