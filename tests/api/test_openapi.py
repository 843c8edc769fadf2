import subprocess
import sys
from pathlib import Path

from support import researcher
from support.server import Server

# Whether valid JSON is accepted is not checked: a schema cannot say that a collection must exist.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,"
CHECKS += "response_schema_conformance"


def test_schemathesis_finds_no_crash_and_no_undocumented_reply(tmp_path):
    with Server(tmp_path / "home") as server, server.api() as api:
        researcher.upload(api, "faces", researcher.faces())
        researcher.open_study(api, "fuzzed")
        done = subprocess.run(
            [
                *(
                    Path(sys.executable).with_name("schemathesis"),
                    "run",
                    f"{server.url}/openapi.json",
                ),
                *("--header", f"Authorization: Bearer {server.key}", "--checks", CHECKS),
                *("--seed", "1", "--max-examples", "6", "--phases", "examples,fuzzing"),
                # One would lock the run out, and the other streams for as long as its job lasts.
                *("--exclude-operation-id-regex", "revoke_key|follow_job"),
                *("--generation-database", "none", "--suppress-health-check", "all"),
            ],
            cwd=tmp_path,
            env=server.env | {"NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr


def test_each_operation_has_its_own_id_a_known_tag_and_typed_errors(public):
    document = public.get("/openapi.json").json()
    operations = [each for methods in document["paths"].values() for each in methods.values()]
    assert len({each["operationId"] for each in operations}) == len(operations)
    assert {tag for each in operations for tag in each["tags"]} == {
        tag["name"] for tag in document["tags"]
    }
    assert all(
        "application/problem+json" in each["responses"]["4XX"]["content"] for each in operations
    )
    # Two models of one name would both get their modules' paths, which are not stable.
    assert not [name for name in document["components"]["schemas"] if "__" in name]
