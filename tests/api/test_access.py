import json
import re
import socket
import struct
import zipfile
from io import BytesIO

import httpx
import openpyxl
import psutil
import pytest
import redis

from support import faults, researcher
from support.files import jpeg, zip_of
from support.participants import Person, start
from support.researcher import failures, ok, open_study, upload
from support.server import Server

OPEN = {"health", "sign_in"}


def test_without_a_key_no_other_route_answers_or_reads_a_body(server, api, public, faces, name):
    token = Person(public, open_study(api, name)).reply["token"]
    image = ok(api.get("/v1/collections/faces/items"))["items"][0]["image"]
    walked = 0
    for path, methods in ok(public.get("/openapi.json"))["paths"].items():
        for method, operation in methods.items():
            if "participants" in operation["tags"] or operation["operationId"] in OPEN:
                continue
            url = re.sub(r"{\w+}", name, path.replace("{image}", image))
            for header in (
                "",
                f"Authorization: Bearer {token}\r\n",
                f"Cookie: fauxface-{server.port}={token}\r\n",
            ):
                # The body is promised and never sent, so only a refusal that ignores it can come.
                with socket.create_connection(("127.0.0.1", server.port), 30) as line:
                    head = f"{method.upper()} {url} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n"
                    line.sendall(f"{head}{header}Content-Length: 500\r\n\r\n".encode())
                    assert line.recv(12) == b"HTTP/1.1 401", (method, url)
            walked += 1
    assert walked > 50
    assert public.get(f"/v1/stimuli/{image}").status_code == 422
    assert name not in public.get("/").text + public.get("/docs").text
    for path in ("/assets/..%2fapp.py", "/assets/%2e%2e/%2e%2e/%2e%2e/%2e%2e/Makefile"):
        assert public.get(path).status_code == 404


def test_metrics_count_ratings_and_doctor_finds_all_well(server, api, public, faces, name):
    Person(public, open_study(api, name)).complete()
    text = api.get("/metrics").text
    assert f'fauxface_participants_finished{{study="{name}"}} 1.0' in text
    for operation in ("save_rating", "finish"):
        assert f'fauxface_request_seconds_count{{operation="{operation}",status="200"}}' in text
    assert server.run("doctor").stdout.count("ok  ") == 6


def test_doctor_says_how_to_mend_each_fault(tmp_path):
    broken = Server(
        tmp_path,
        FAUXFACE_MODEL_DIR=tmp_path,
        HF_HUB_CACHE=tmp_path,
        FAUXFACE_DEVICE="cuda",
        CUDA_VISIBLE_DEVICES=-1,
    )
    done = broken.run("doctor", check=False)
    assert done.returncode == 1
    for remedy in (
        "postgres: It is not running. Run `fauxface up`",
        "models pull",
        "fauxface[cuda]",
    ):
        assert remedy in done.stderr


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """With a low limit on starts, and little more memory than its processes hold when idle."""
    with (
        Server(tmp_path_factory.mktemp("strict"), FAUXFACE_STARTS_PER_MINUTE=3) as server,
        server.api() as api,
    ):
        upload(api, "faces", researcher.faces())
        api.post("/v1/imports?slug=x&collection=faces", content=b"")
        for each in faults.family(server, "api") + faults.family(server, "worker-general"):
            process = psutil.Process(each.pid)
            if hasattr(process, "rlimit"):
                process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + 1024**3,) * 2)
        yield server, api


def test_starts_are_limited_by_address_and_no_secret_or_address_is_kept(strict):
    server, api = strict
    open_study(api, "s")
    address = {"X-Forwarded-For": "203.0.113.77"}
    with httpx.Client(base_url=server.url, headers=address, trust_env=False) as http:
        http.get("/s/s?PROLIFIC_PID=recruit0")
        people = [Person(http, "s", external_id=f"recruit{n}") for n in range(3)]
        refused = start(http, "s")
        assert (refused.status_code, "FAUXFACE_STARTS_PER_MINUTE" in refused.text) == (429, True)
        code = people[0].complete()["withdrawal_code"]
        assert people[1].rate(0, 99).status_code == 422
    assert start(api, "s").is_success
    closed = api.post("/v1/studies/s/close")
    with redis.Redis.from_url(server.redis_url) as held:
        keys = held.keys("fauxface:starts:*")
        assert len(keys) == 2 and all(0 < held.ttl(key) <= 60 for key in keys)
    logs = {path.name: path.read_text() for path in (server.home / "logs").iterdir()}
    everything = "".join(logs.values()) + str(keys)
    for secret in (server.key, code, "recruit", "203.0.113", *(me.reply["token"] for me in people)):
        assert secret not in everything
    lines = [
        json.loads(line)
        for name in ("api.log", "worker-general.log")
        for line in logs[name].splitlines()
    ]
    assert closed.headers["x-request-id"] in {line.get("request_id") for line in lines}
    assert ok(api.get("/v1/jobs"))["items"][0]["id"] in {line.get("job_id") for line in lines}


def with_index(copies, size):
    """A small zip whose index lists its one file many times over, as being of this size."""
    whole = zip_of({"a.jpg": jpeg(1)})
    start, end = whole.index(b"PK\x01\x02"), whole.index(b"PK\x05\x06")
    index = (whole[start : start + 24] + struct.pack("<I", size) + whole[start + 28 : end]) * copies
    return (
        whole[:start]
        + index
        + struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, len(index), start, 0)
    )


def test_past_each_limit_the_refusal_names_it(strict):
    _, api = strict
    assert "limit of 500,000 files" in upload(api, "x", with_index(500_001, 1))["error"]
    assert "limit of 500,000 files" in upload(api, "x", with_index(2_600_000, 1))["error"]
    assert "limit of 4 GB" in upload(api, "x", with_index(20, 500 * 1024**2))["error"]
    assert "limit of 512 MB" in failures(api, upload(api, "x", with_index(1, 2**31)))["a.jpg"]
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.jpg", bytes(10**6))
    assert "Deflate" in failures(api, upload(api, "x", file.getvalue()))["a.jpg"]

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "participant", "stray"
    book.save(file := BytesIO())
    for body, limit in (
        (file.getvalue(), "XFD1048576"),
        (b"participant\n" + b"p\n" * 2_000_001, "2,000,000 rows"),
    ):
        assert limit in api.post("/v1/imports?slug=x&collection=faces", content=body).text
    assert "limit of 1048576 bytes" in api.post("/v1/studies", content=bytes(2**20 + 1)).text
    me = Person(api, open_study(api, "long"))
    assert "10000 characters" in me.call("PUT", "/answers", {"strategy": "x" * 10_001}).text
    assert upload(api, "x", {"a.jpg": jpeg(1)})["counts"]["added"] == 1
