"""The servers on loopback that connectors talk to: HTTP, SMTP and PostgreSQL."""

import contextlib
import http.server
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .. import lineup
from ..broker import Broker
from ..errors import require
from .bus_client import Definition, wait_for_none
from .endpoints import url_of

# A body with its headers, or nothing for a 204.
Reply = tuple[str, dict[str, str]] | None


def free_port() -> int:
    return lineup.HTTP_PORT + lineup.free_offset()


@contextlib.contextmanager
def http_service(answer: Callable[[str, bytes], Reply]) -> Iterator[str]:
    """Gives its address. `answer` gets the decoded target and the body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def reply(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(unquote(self.path), body)
            text, headers = reply or ("", {})
            lines = [f"HTTP/1.1 {200 if reply else 204} OK", f"Content-Length: {len(text)}"]
            lines += [f"{name}: {value}" for name, value in headers.items()]
            self.wfile.write("\r\n".join([*lines, "", text]).encode("ascii"))

        do_GET = do_POST = do_PATCH = reply  # noqa: N815

        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):  # the connector is removed after each run
                super().handle()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen()  # with room for all of a recipient's connections
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield url_of(server.server_port)
        finally:
            server.shutdown()


@contextlib.contextmanager
def mail_server(letters: set[bytes]) -> Iterator[str]:
    """Gives its address."""
    # Here, since no other scenario needs its package.
    from aiosmtpd.controller import Controller  # noqa: PLC0415

    class Handler:
        async def handle_DATA(self, _server: Any, _session: Any, letter: Any) -> str:  # noqa: N802
            letters.add(letter.content)
            return "250 OK"

    port = free_port()
    controller: Any = Controller(Handler(), "127.0.0.1", port, server_hostname="mail")
    controller.start()
    try:
        yield f"smtp://127.0.0.1:{port}"
    finally:
        controller.stop()


class Postgres:
    """It starts on first use, and does not sync."""

    def __init__(self) -> None:
        self._port = 0
        self._cleanup = contextlib.ExitStack()

    def close(self) -> None:
        self._cleanup.close()
        self._port = 0

    @property
    def settings(self) -> Definition:
        return {"host": "127.0.0.1", "port": self._port, "database": "postgres", "user": "bench"}

    def run(self, script: str) -> str:
        if not self._port:
            self._start()
        command = ["psql", "-XqAt", *self._address(), "-c", script]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        require(done.returncode == 0, f"psql failed: {done.stderr}")
        return done.stdout.strip()

    def _address(self) -> list[str]:
        return ["-d", f"postgresql://bench@127.0.0.1:{self._port}/postgres"]

    def _start(self) -> None:
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
        require(programs is not None, "it needs the package postgresql")
        self._port = free_port()
        script = (
            f"cd {{data}} && {programs}/initdb -D . -U bench -A trust -E UTF8 --no-locale -N && "
            f"exec {programs}/postgres -D . -h 127.0.0.1 -p {self._port} -k '' -F"
        )
        # It refuses to run as root, and its own user may not reach the runner's folder.
        is_root = os.geteuid() == 0
        user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"] * is_root
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o711)
        entrant = lineup.Entrant("postgres", {"sql": self._port}, [*user, "sh", "-c", script])
        server = self._cleanup.enter_context(Broker(entrant, folder))
        self._cleanup.callback(server.stop, signal.SIGINT)
        if is_root:
            shutil.chown(server.data, "postgres")
        server.start()
        probe = ["pg_isready", "-q", *self._address()]
        wait_for_none(lambda: subprocess.call(probe), "is the status of pg_isready")
