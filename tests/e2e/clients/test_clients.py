"""Client libraries of other languages work unchanged.

Each program takes a port and a unique name, and holds the same conversation. It declares a topic
exchange and a durable queue, publishes a confirmed order with headers, consumes and acknowledges
it, and makes a remote call through direct reply-to. It prints what it saw.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness.amqp import drain, unique
from harness.waiting import PATIENCE_S

HERE = Path(__file__).parent
JARS = [f"/usr/share/java/{name}.jar" for name in ("amqp-client", "slf4j-api", "slf4j-nop")]

COMMANDS = {
    "go": ["go", "run", "conversation.go"],
    "java": ["java", "-cp", os.pathsep.join(JARS), "Conversation.java"],
    "node": ["node", "conversation.js"],
    "php": ["php", "conversation.php"],
    "ruby": ["ruby", "conversation.rb"],
}
# Debian installs Go libraries as sources under one GOPATH.
GO_SETTINGS = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0"}
ENVIRONMENT = {"LC_ALL": "C.UTF-8", **GO_SETTINGS}

TRANSCRIPT = [
    "confirmed",
    "received order.paid: order 1001, shop Тверь, lines 3",
    "reply to call-1: PING",
]


def run(command, folder):
    result = subprocess.run(
        command,
        cwd=HERE / folder,
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.splitlines()


@pytest.mark.parametrize("language", COMMANDS)
def test_client_publishes_consumes_and_calls(amqp_port, channel, language):
    name = unique(language)
    assert run([*COMMANDS[language], str(amqp_port), name], language) == TRANSCRIPT
    # Had the acknowledgement not counted, the order would be back now that the client has gone.
    assert drain(channel, name) == []


@pytest.fixture
def celery_worker(amqp_port, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", f"amqp://guest:guest@127.0.0.1:{amqp_port}//")
    monkeypatch.setenv("SHOP_QUEUE", unique("celery"))
    command = [sys.executable, "-m", "celery", "--app=shop", "worker", "--concurrency=1"]
    with subprocess.Popen([*command, f"--hostname={unique('w')}"], cwd=HERE / "celery") as worker:
        yield
        worker.terminate()
        try:
            assert worker.wait(PATIENCE_S) == 0
        finally:
            worker.kill()


def test_celery_worker_runs_tasks_and_returns_results(celery_worker):
    assert run([sys.executable, "call.py"], "celery") == [
        "total: 60",
        "failed: no such article: unicorn",
        "retried: 2 times",
        "worker answers: pong",
    ]


@pytest.mark.waybill_only
def test_rhea_speaks_amqp_1_0(amqp_port, channel):
    name = unique("rhea")
    assert run(["node", "rhea_conversation.js", str(amqp_port), name], "node") == [
        "browsed: order 1,order 2,order 3",
        "selected: order 2,order 3",
        "delivery counts: 0,0,1",
        "answer: Тверь 12345678-1234-5678-1234-567812345678",
        "in order: 3000",
        "durable: missed",
        "refused: amqp:invalid-field",
    ]
    assert drain(channel, name) == []
