"""Ratings a second against oTree, a crowd at a human pace, and the cost of a start."""

import asyncio
import os
import random
import statistics
import subprocess
import time
import tomllib

import aiohttp
import numpy as np
import typer
from common import SHARED, peer_env, running, show, timed

from fauxface.local.ports import free_port
from support import researcher
from support.files import jpeg
from support.participants import crowd, start
from support.researcher import ok, open_study, sql, upload
from support.server import REPO

app = typer.Typer()


@app.command()
def ratings(rounds: int = 3) -> None:
    with running() as (server, api):
        upload(api, "faces", researcher.faces())
        open_study(api, "s", warmup=None, target=10**6)
        sql(server, "CREATE DATABASE otree")
        database = server.database_url.replace("/postgres?", "/otree?")
        env = peer_env(PATH=f"{REPO}/.local/otree/bin:{os.environ['PATH']}")
        command = ["bash", SHARED / "peers/otree/run", database, str(free_port())]
        theirs = float(subprocess.check_output(command, env=env, text=True).split()[0])
        crowd([server.url], "s", 16, 16)
        ours = statistics.median(
            640 * 34 / timed(lambda: crowd([server.url], "s", 640, 64)) for _ in range(rounds)
        )
    show("Ratings a second, against oTree", ours / theirs, f"{ours:.0f} against {theirs:.0f}")


@app.command()
def hall(people: int = 2000, arrive_s: float = 60) -> None:
    """Each fetches their 40 images at once, as the page does, and rates one every 4 to 6 s."""
    waits: dict[str, list[float]] = {"start": [], "image": [], "rating": [], "finish": []}

    async def take_part(url: str) -> None:
        await asyncio.sleep(random.uniform(0, arrive_s))
        async with aiohttp.ClientSession(
            raise_for_status=True, connector=aiohttp.TCPConnector(limit=1)
        ) as http:

            async def call(
                kind: str, method: str, path: str, body: object = None
            ) -> aiohttp.ClientResponse:
                sent = time.perf_counter()
                async with http.request(
                    method, path if "://" in path else url + path, json=body
                ) as reply:
                    await reply.read()
                waits[kind].append(time.perf_counter() - sent)
                return reply

            me = await (
                await call("start", "POST", "/v1/studies/s/participants", {"consent": True})
            ).json()
            http.headers["Authorization"] = f"Bearer {me['token']}"
            for trial in me["trials"]:
                await call("image", "GET", trial["image_url"])
            for trial in me["trials"]:
                await asyncio.sleep(random.uniform(4, 6))
                await call(
                    "rating",
                    "PUT",
                    f"/v1/participant/trials/{trial['index']}",
                    {"rating": 2, "response_ms": 3000},
                )
            await call("finish", "POST", "/v1/participant/finish", {"consent": True})

    async def everyone(url: str) -> int:
        ends = await asyncio.gather(
            *(take_part(url) for _ in range(people)), return_exceptions=True
        )
        return sum(end is not None for end in ends)

    with running() as (server, api):
        server.run("add", "lago", SHARED / "data/lago/Datasets")
        values = tomllib.loads((SHARED / "data/lago/study.toml").read_text())
        del values["slug"]
        open_study(api, "s", **values | {"target": people, "images": {}})
        errors = asyncio.run(everyone(server.url))
    print(f"{people} people at once: {errors} met an error.")
    for kind, times in waits.items():
        p50, p99 = np.quantile(times, [0.5, 0.99]) * 1000
        print(f"  {kind:<8}{len(times):7} requests, p50 {p50:.0f} ms, p99 {p99:.0f} ms")


@app.command()
def starts() -> None:
    def cost(slug: str) -> float:
        return 1000 * statistics.median(timed(lambda: ok(start(api, slug))) for _ in range(200))

    with running() as (server, api):
        for name, count in (("few", 300), ("many", 30_000)):
            upload(
                api, name, {f"{'real' if n % 2 else 'gan'}/{n}.jpg": jpeg(n) for n in range(count)}
            )
            groups = {
                "real": {"truth": "real", "per_participant": 15},
                "gan": {"truth": "synthetic", "per_participant": 15},
            }
            open_study(
                api,
                name,
                collection=name,
                groups=groups,
                warmup=None,
                controls={},
                target=10**6,
                images={"size_px": 32},
            )
        few, many = cost("few"), cost("many")
        # Copies of one real record stand in for 100,000 who finished.
        sql(
            server,
            """
            WITH counted AS (UPDATE ledgers SET started = 101000 WHERE study_id = 1),
            people AS (
                INSERT INTO participants
                    (study_id, number, arm, language, sequence, standing, finished_at)
                SELECT 1, n, 0, 'en', sequence, 'finished', now()
                FROM (SELECT sequence FROM participants WHERE study_id = 1 LIMIT 1) one,
                    generate_series(1001, 101000) n
                RETURNING id),
            given AS (INSERT INTO tokens SELECT sha256(id::text::bytea), 1, id FROM people)
            INSERT INTO ratings SELECT id, n, 2, 900, NULL, '{}', ''
            FROM people, generate_series(0, 29) n
            """,
        )
        sql(server, "CHECKPOINT")
        later = cost("few")
    show("A start with 30,000 images, against 300", many / few, f"{many:.1f} against {few:.1f} ms")
    show(
        "A start after 100,000 participants, against none",
        later / few,
        f"{later:.1f} against {few:.1f} ms",
    )


if __name__ == "__main__":
    app()
