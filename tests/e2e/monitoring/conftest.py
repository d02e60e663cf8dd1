"""Servers that watch a broker."""

import os
import signal
import socket
import subprocess
from contextlib import closing

import pytest
from harness.broker import HOST
from harness.postgres import Postgres
from harness.waiting import PATIENCE_S


@pytest.fixture
def database(cleanup):
    """It outlasts the servers that a test starts on it."""
    return cleanup.enter_context(closing(Postgres())).start().new_database()


@pytest.fixture
def free_port(cleanup):
    """Gives ports that stay claimed for the test, and that its servers can still listen on."""

    def claim():
        held = cleanup.enter_context(socket.socket())
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind((HOST, 0))
        return held.getsockname()[1]

    return claim


@pytest.fixture
def run_server(cleanup):
    """Starts a command, and ends it and its children with the test."""

    def start(*command, **options):
        process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
        cleanup.callback(process.wait, PATIENCE_S)
        cleanup.callback(os.killpg, process.pid, signal.SIGKILL)
        return process

    return start


@pytest.fixture
def monitoring_token():
    def issue(api):
        return api.add_user("watcher", "a secret", "monitoring").post("tokens", {"name": "t"})[
            "token"
        ]

    return issue
