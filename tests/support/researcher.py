"""A researcher's calls, over plain HTTP."""

import asyncio

import asyncpg

from support.files import jpeg, rows_of, unzip, zip_of
from support.server import wait_for

GROUPS = {"real": 30, "gan-a": 10, "gan-b": 10, "gan-c": 10, "practice": 6, "checks": 4}


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def ended(api, job):
    wait_for(lambda: ok(api.get(f"/v1/jobs/{job['id']}"))["finished_at"], "the job to end")
    return ok(api.get(f"/v1/jobs/{job['id']}"))


def succeeded(api, job):
    job = ended(api, job)
    assert job["state"] == "succeeded", job
    return job


def run(api, **spec):
    return succeeded(api, ok(api.post("/v1/jobs", json=spec)))


def upload(api, name, files, **params):
    content = files if isinstance(files, bytes) else zip_of(files)
    params = {"unwrap": False} | params
    return ended(api, ok(api.post(f"/v1/collections/{name}/items", content=content, params=params)))


def failures(api, job):
    listed = ok(api.get(f"/v1/jobs/{job['id']}/failures"))["items"]
    return {failure["name"]: failure["reason"] for failure in listed}


def items(api, name):
    listed = ok(api.get(f"/v1/collections/{name}/items", params={"limit": 1000}))["items"]
    return {item["name"]: item for item in listed}


def download(api, **spec):
    reply = api.get(f"/v1/jobs/{run(api, **spec)['id']}/files")
    assert reply.is_success, reply.text
    return unzip(reply.content)


def export(api, name):
    return download(api, kind="export", collection=name)


def table(api, slug, name="trials"):
    return rows_of(download(api, kind="study_export", study=slug)[f"data/table-{name}_data.csv"])


def faces():
    names = [f"{group}/{n:03}.jpg" for group, count in GROUPS.items() for n in range(count)]
    return {name: jpeg(name) for name in names}


def definition(slug, **changes):
    """The 15/5/5/5 design, on the collection that `faces` fills."""
    synthetic = {"truth": "synthetic", "per_participant": 5}
    return {
        "slug": slug,
        "contact": "Lab <lab@example.org>",
        "collection": "faces",
        "warmup": "practice",
        "groups": {"real": {"truth": "real", "per_participant": 15}}
        | {f"gan-{letter}": synthetic for letter in "abc"},
        "controls": {f"checks/{n:03}.jpg": "real" if n < 2 else "synthetic" for n in range(4)},
        "images": {"size_px": 64},
    } | changes


def create_study(api, slug, **changes):
    succeeded(api, ok(api.post("/v1/studies", json=definition(slug, **changes)))["job"])
    return slug


def open_study(api, slug, **changes):
    ok(api.post(f"/v1/studies/{create_study(api, slug, **changes)}/open"))
    return slug


def status(api, slug):
    return ok(api.get(f"/v1/studies/{slug}"))


def sql(server, query, *args):
    """For what no route shows: that something is really gone from the database."""

    async def fetch():
        db = await asyncpg.connect(server.database_url)
        try:
            return await db.fetch(query, *args)
        finally:
            await db.close()

    return asyncio.run(fetch())
