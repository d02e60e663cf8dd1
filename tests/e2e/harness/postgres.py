"""A real PostgreSQL server of the test's own, on loopback.

database = postgres.new_database("CREATE TABLE stock (id int)")
database.rows("SELECT id FROM stock")
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness.amqp import unique
from harness.broker import HOST
from harness.waiting import PATIENCE_S, wait_until

USER = "waybill"
PASSWORD = "секрет ' базы"


def _program(name: str) -> Path:
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    assert found, "PostgreSQL is missing: install the package postgresql"
    return found[-1]


@dataclass(frozen=True)
class Database:
    port: int
    name: str
    other_ports: tuple[int, ...] = ()

    @property
    def url(self) -> str:
        """As a cluster wants it."""
        servers = ",".join(f"{HOST}:{port}" for port in (self.port, *self.other_ports))
        return f"postgresql://{USER}:{quote(PASSWORD)}@{servers}/{quote(self.name)}"

    @property
    def settings(self) -> dict[str, Any]:
        """As a connector wants them."""
        login = {"user": USER, "password": PASSWORD}
        return {"host": HOST, "port": self.port, "database": self.name} | login

    def run(self, script: str) -> str:
        with self._open() as client:
            output, errors = client.communicate(script, PATIENCE_S)
        assert client.returncode == 0, errors
        return output

    def rows(self, query: str) -> list[list[Any]]:
        found = json.loads(self.run(f"SELECT coalesce(json_agg(q), '[]') FROM ({query}) AS q"))
        return [list(row.values()) for row in found]

    @contextmanager
    def transaction(self, statements: str) -> Iterator[None]:
        """The statements have run when the block begins, and are committed at its end."""
        with self._open() as client:
            print(f"BEGIN; {statements}; SELECT 'ready';", file=client.stdin, flush=True)
            assert client.stdout.readline() == "ready\n", client.stderr.read()
            yield
            client.communicate("COMMIT;", PATIENCE_S)

    def _open(self) -> "subprocess.Popen[str]":
        command = [_program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", self.url]
        environment = {"PGCLIENTENCODING": "UTF8"}
        environment |= {"PGTARGETSESSIONATTRS": "primary"} if self.other_ports else {}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=environment, encoding="utf-8", **pipes)


class Postgres:
    """It keeps its port while it is stopped. PostgreSQL refuses to run as root."""

    def __init__(self, *, syncs: bool = False) -> None:
        self._flags = [] if syncs else ["-F"]
        self.folder = Path(tempfile.mkdtemp(prefix="waybill-postgres-"))
        self._options: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
            self._options |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        (self.folder / "password").write_text(PASSWORD)
        setup = ["-D", "data", "-U", USER, "--pwfile=password", "-A", "scram-sha-256"]
        command = [_program("initdb"), *setup, "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(command, check=True, capture_output=True, **self._options)
        self._claim = socket.socket()
        self._claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._claim.bind((HOST, 0))
        self.port: int = self._claim.getsockname()[1]
        self._process: subprocess.Popen[bytes] | None = None

    def use_new_certificate(self) -> str:
        """Turns TLS on for the next start. Returns the certificate, which is its own authority."""
        key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout data/server.key"
        command = f"openssl req -x509 {key} -subj /CN={HOST} -out data/server.crt"
        subprocess.run(command.split(), check=True, capture_output=True, **self._options)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write("ssl = on\n")
        return (self.folder / "data/server.crt").read_text()

    def start(self) -> "Postgres":
        log = self.folder / "log"
        command = [_program("postgres"), "-D", "data", "-h", HOST, "-p", str(self.port), "-k", ""]
        with log.open("wb") as errors:
            process = subprocess.Popen(command + self._flags, stderr=errors, **self._options)
        self._process = process

        def is_ready() -> bool:
            assert process.poll() is None, log.read_text()
            return "ready to accept" in log.read_text()

        wait_until(is_ready, "PostgreSQL to start")
        return self

    def follow(self, primary: "Postgres") -> None:
        """Drops its own data, and starts as that one's standby."""
        shutil.rmtree(self.folder / "data")
        source = Database(primary.port, "postgres").url + "?application_name=standby"
        command = [_program("pg_basebackup"), "-D", "data", "-RN", "-c", "fast", "-d", source]
        subprocess.run(command, check=True, capture_output=True, **self._options)
        self.start()

    def configure(self, setting: str, value: str) -> None:
        own = Database(self.port, "postgres")
        own.run(f"ALTER SYSTEM SET {setting} = '{value}'; SELECT pg_reload_conf()")
        wait_until(lambda: own.run(f"SHOW {setting}").strip() == value, f"{setting} to change")

    def stop(self, *, crash: bool = False) -> None:
        if process := self._process:
            self._process = None
            process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            process.wait(PATIENCE_S)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()

    def new_database(self, script: str = "") -> Database:
        database = Database(self.port, unique("база"))
        Database(self.port, "postgres").run(f'CREATE DATABASE "{database.name}"')
        database.run(script)
        return database

    def close(self) -> None:
        self.stop()
        self._claim.close()
        shutil.rmtree(self.folder)


class Replicated:
    """A primary and its synchronous standby. It does by hand what Patroni would."""

    def __init__(self) -> None:
        self.primary = Postgres(syncs=True)
        self.standby = Postgres(syncs=True)

    def start(self) -> "Replicated":
        self.primary.start().configure("synchronous_standby_names", "standby")
        self.standby.follow(self.primary)
        return self

    def new_database(self) -> Database:
        """Its address names both servers."""
        made = self.primary.new_database()
        return Database(self.standby.port, made.name, (made.port,))

    def promote(self) -> None:
        """The two change places, but the former primary is not told."""
        self.primary, self.standby = self.standby, self.primary
        Database(self.primary.port, "postgres").run("SELECT pg_promote()")

    def fail_over(self) -> None:
        """The primary crashes, and comes back empty as the standby of the other."""
        self.primary.stop(crash=True)
        self.promote()
        self.standby.follow(self.primary)

    def close(self) -> None:
        for server in (self.primary, self.standby):
            server.stop(crash=True)
            server.close()
