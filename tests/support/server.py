"""A real `fauxface up` for tests."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import httpx

from fauxface.local import processes
from fauxface.local.home import Home, read_line
from fauxface.local.ports import free_port
from fauxface.local.record import Record
from fauxface.local.stopping import stop_orphans

REPO = Path(__file__).resolve().parents[2]


def wait_for(condition: Callable[[], object], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.05)


class Server:
    """Keyword arguments are environment variables, by their full names."""

    command: Sequence[str] = (sys.executable, "-m", "fauxface")

    def __init__(self, home: Path, **env: object) -> None:
        self.home = Path(home)
        # The developer's own settings must never lead a test to a real database.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("FAUXFACE_")}
        self.env = inherited | {
            "FAUXFACE_HOME": str(home),
            "FAUXFACE_PORT": str(free_port()),
            "FAUXFACE_MODEL_DIR": os.environ.get("FAUXFACE_MODEL_DIR")
            or str(REPO / ".local/models"),
            **{name: str(value) for name, value in env.items()},
        }
        self.port = int(self.env["FAUXFACE_PORT"])
        self.url = f"http://127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None
        self._output: Path | None = None
        self._said = ""

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def key(self) -> str:
        return read_line(Home(self.home).key)

    @property
    def record(self) -> Record:
        record = Record.read(Home(self.home))
        assert record, "The server is not running"
        return record

    @property
    def database_url(self) -> str:
        return self.env.get("FAUXFACE_DATABASE_URL") or str(self.record.database_url)

    @property
    def redis_url(self) -> str:
        return self.env.get("FAUXFACE_REDIS_URL") or str(self.record.redis_url)

    @property
    def output(self) -> str:
        """What the latest `up` has printed."""
        return self._output.read_text("utf-8", "replace") if self._output else self._said

    def everyone(self) -> list[processes.Process]:
        """The supervisor and all that it has started."""
        supervisor = self.record.supervisor
        return [supervisor, *supervisor.descendants()]

    def api(self) -> httpx.Client:
        """A researcher's connection."""
        headers = {"Authorization": f"Bearer {self.key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def healthy(self) -> bool:
        try:
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        except httpx.TransportError:
            return False

    def launch(self, *args: str) -> subprocess.Popen[bytes]:
        """Run `up`, or the given command in its place, and don't wait for it."""
        with tempfile.NamedTemporaryFile(prefix="fauxface-up-", delete=False) as output:
            self._output = Path(output.name)
            self.process = subprocess.Popen(
                [*self.command, *(args or ["up"])],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        return self.process

    def start(self, *args: str) -> Self:
        process = self.launch(*args)

        def running() -> bool:
            assert process.poll() is None, f"`up` exited:\n{self.output}"
            return "is running at" in self.output and self.healthy()

        try:
            wait_for(running, "`up` to start")
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self, number: int = signal.SIGTERM) -> int | None:
        """Stop `up` and anything that a killed one left, and give its exit status."""
        if self.process is None:
            return None
        self.process.send_signal(number)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
            self._collect()
            record = Record.read(Home(self.home))
            if record and not record.supervisor.alive():
                stop_orphans(Home(self.home))

    def kill(self, *, supervisor_only: bool = False) -> None:
        """`kill -9` every process, or the supervisor alone."""
        assert self.process
        if supervisor_only:
            self.process.kill()
        else:
            self.process.send_signal(signal.SIGSTOP)  # So that it starts nothing more.
            supervisor = processes.Process.of(self.process.pid)
            processes.kill([*supervisor.descendants(), supervisor])
        self._collect()

    def run(self, *args: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [*self.command, *map(str, args)],
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=900,
        )
        assert not check or done.returncode == 0, f"{args} failed:\n{done.stdout}{done.stderr}"
        return done

    def _collect(self) -> None:
        assert self.process
        self.process.wait()
        self._said = self.output
        if self._output:
            self._output.unlink()
            self._output = None
