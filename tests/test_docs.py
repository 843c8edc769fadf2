import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from fauxface.commands import app
from support.files import folder_of, jpeg
from support.participants import Person
from support.server import REPO, Server


def test_the_reference_tables_are_up_to_date():
    command = [sys.executable, REPO / "scripts/reference.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def blocks(page, marker=""):
    return re.findall(rf"{marker}```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def shell(server, script, folder):
    env = server.env | {"PATH": f"{Path(sys.executable).parent}:{server.env['PATH']}"}
    done = subprocess.run(
        ["sh", "-e"], input=script, cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_command_in_the_docs_exists_with_its_options():
    pages = [REPO / "README.md", *(REPO / "docs").glob("*.md")]
    lines = [line for page in pages for block in blocks(page) for line in block.splitlines()]
    commands = [re.sub(r"[][]", "", line) for line in lines if line.startswith("fauxface ")]
    assert len(commands) > 50
    for line in commands:
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)[1:]
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, line


def test_the_quickstart_and_the_python_example_run(tmp_path):
    folder_of(
        tmp_path, {f"my-faces/{g}/{n}.jpg": jpeg((g, n)) for g in ("real", "gan") for n in range(5)}
    )
    before, after = blocks(REPO / "docs/quickstart.md", "<!-- run -->\n")
    (python,) = re.findall(
        r"```python\n(.*?)```", (REPO / "docs/api.md").read_text("utf-8"), re.DOTALL
    )
    with Server(tmp_path / "home") as server, server.api() as http:
        shell(server, before, tmp_path)
        Person(http, "my-study").complete()
        shell(server, after + "sed -i.old s/my-study/second/ study.toml", tmp_path)
        shell(server, f"python - <<'END'\n{python.replace('my-study', 'second')}END", tmp_path)
    assert "1 of 1 participants" in (tmp_path / "report/report.html").read_text("utf-8")


@pytest.mark.long
def test_the_fake_face_sequence_runs_on_a_part_of_the_real_data(data, server, api, tmp_path):
    sources = {"photos": ("coco/fit/images", 70), "portraits": ("lago/Datasets/REAL", 8)}
    sources |= {f"pareidolia/{g}": (f"pareidolia/images/{g}", 3) for g in ("face", "pareidolia")}
    for folder, (source, count) in sources.items():
        paths = sorted((data / source).iterdir())[:count]
        folder_of(tmp_path / folder, {path.name: path.read_bytes() for path in paths})
    shutil.copy(data / "coco/boxes.csv", tmp_path)
    (script,) = blocks(REPO / "docs/fake-faces.md", "<!-- run -->\n")
    shell(server, script.replace("--steps 1200", "--steps 3"), tmp_path)
    assert (
        json.loads((tmp_path / "table-2/results.json").read_text())["tests"]["faces"]["pairs"] == 8
    )
    assert api.get("/v1/studies/dreamt").json()["state"] == "open"
