"""Faults in a test's own server, and simulated participants who carry on through them."""

import asyncio
import contextlib
import random
import signal
import uuid
from collections import Counter

import aiohttp
import psutil
import redis

from fauxface.local import processes
from support.researcher import sql
from support.server import wait_for


def family(server, name):
    leader = server.record.children[name].leader
    return [leader, *leader.descendants()]


def kill(server, name):
    """`kill -9` of it and all that it started. `up` starts it again."""
    doomed = family(server, name)
    processes.kill(doomed)
    return doomed[0]


def revived(server, name, old):
    def back():
        leader = server.record.children[name].leader
        return leader != old and leader.alive() and server.healthy()

    wait_for(back, f"{name} to come back")


@contextlib.contextmanager
def frozen(*stopped):
    found = [psutil.Process(each.pid) for each in stopped]
    try:
        for process in found:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGSTOP)
        yield
    finally:
        for process in found:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGCONT)


def wipe_redis(server):
    with contextlib.suppress(redis.RedisError), redis.Redis.from_url(server.redis_url) as client:
        client.flushall()


def storm(server, slug, faults, ratings, calm_seconds):
    """Rate until there have been this many of both. Gives the counts, after checking every row."""
    counts, acknowledged, chance = Counter(), {}, random.Random(0)

    def enough():
        return counts["faults"] >= faults and counts["ratings"] >= ratings

    async def call(http, method, path, body, **headers):
        for _ in range(600):
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                async with http.request(
                    method, server.url + path, json=body, headers=headers
                ) as reply:
                    if reply.ok:
                        return await reply.json()
                    assert reply.status == 503, await reply.text()
            counts["retries"] += 1
            await asyncio.sleep(0.2)
        raise AssertionError("The service did not come back")

    async def participant(http):
        while not enough():
            start = {"Idempotency-Key": str(uuid.uuid4())}
            me = await call(
                http, "POST", f"/v1/studies/{slug}/participants", {"consent": True}, **start
            )
            token = {"Authorization": f"Bearer {me['token']}"}
            for index in range(len(me["trials"])):
                # Each time is sent once, so it names its rating.
                counts["sent"] += 1
                answer = {"rating": chance.randint(1, 7), "response_ms": counts["sent"]}
                await call(http, "PUT", f"/v1/participant/trials/{index}", answer, **token)
                acknowledged[answer["response_ms"]] = (index, answer["rating"])
                counts["ratings"] += 1
                await asyncio.sleep(0.02)
            await call(http, "POST", "/v1/participant/finish", {"consent": True}, **token)
            counts["participants"] += 1

    async def wrecker(name):
        while True:
            await asyncio.sleep(chance.uniform(*calm_seconds))
            if enough():
                return
            if name == "redis":
                with frozen(*family(server, name)):
                    await asyncio.sleep(chance.uniform(0, 2))
                await asyncio.to_thread(wipe_redis, server)
                counts.update(["faults", "redis stopped and wiped"])
            old = await asyncio.to_thread(kill, server, name)
            counts.update(["faults", f"{name} killed"])
            await asyncio.to_thread(revived, server, name, old)

    async def everything():
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30)) as http:
            await asyncio.gather(
                *(participant(http) for _ in range(16)), *map(wrecker, ("api", "postgres", "redis"))
            )

    asyncio.run(everything())
    rows = sql(
        server,
        """
        SELECT response_ms, index, rating FROM ratings JOIN participants p ON p.id = participant_id
        JOIN studies s ON s.id = study_id WHERE slug = $1
        """,
        slug,
    )
    assert sorted((time, (index, rating)) for time, index, rating in rows) == sorted(
        acknowledged.items()
    )
    return counts
