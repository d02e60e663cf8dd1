"""Strict stand-ins for the TCP input of Graylog and the bulk API of Elasticsearch."""

import json
import re
import socket
import ssl
import threading
from contextlib import suppress
from datetime import datetime

from harness.broker import HOST
from harness.endpoint import Reply


def checked_gelf(frame):
    message = json.loads(frame.decode())
    assert message["version"] == "1.1" and message["host"] and message["short_message"].strip()
    assert 0 <= message["level"] <= 7 and 1e9 < message["timestamp"] < 1e10
    for key in message.keys() - {"version", "host", "short_message", "level", "timestamp"}:
        assert re.fullmatch(r"_[\w.-]+", key) and key != "_id", key
        assert type(message[key]) in (str, int, float), key
    return message


class GelfInput:
    """It refuses connections until it is started, and reads nothing unless `is_reading` is set."""

    def __init__(self, tls: ssl.SSLContext | None = None):
        self.is_reading = threading.Event()
        self.is_reading.set()
        self._frames = []
        self._tls = tls
        self._connections = []
        self._listener = socket.socket()
        self._listener.bind((HOST, 0))
        self.url = f"{'tls' if tls else 'tcp'}://{HOST}:{self._listener.getsockname()[1]}"

    def start(self):
        self._listener.listen()
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def messages(self, holding=b""):
        return [checked_gelf(frame) for frame in list(self._frames) if holding in frame]

    def texts(self):
        return [each["short_message"] for each in self.messages(b'"_waybill":"log"')]

    def hang_up(self):
        self._connections.pop().shutdown(socket.SHUT_RDWR)

    def close(self):
        self.is_reading.set()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                self._read(self._listener.accept()[0])

    def _read(self, plain):
        rest = b""
        with suppress(OSError), plain:
            connection = self._tls.wrap_socket(plain, server_side=True) if self._tls else plain
            self._connections.append(connection)
            while self.is_reading.wait() and (more := connection.recv(1 << 20)):
                *frames, rest = (rest + more).split(b"\0")
                self._frames += frames


class Bulk:
    """The `answer` of an `Endpoint`. `verdict` gives each new document its status."""

    def __init__(self):
        self.stored = {}  # by index and id
        self.conflicts = 0
        self.verdict = lambda document: 201

    def __call__(self, call):
        assert (call.method, call.target.partition("?")[0]) == ("POST", "/es/_bulk")
        assert call.headers["Content-Type"] == "application/x-ndjson" and call.body.endswith(b"\n")
        lines = [json.loads(line.decode()) for line in call.body.split(b"\n")[:-1]]
        pairs = zip(lines[::2], lines[1::2], strict=True)
        items = [{"create": self._create(action["create"], body)} for action, body in pairs]
        return Reply(200, json.dumps({"items": items}))

    def documents(self, index):
        return [each for (its, _), each in list(self.stored.items()) if its.startswith(index)]

    def _create(self, action, document):
        assert re.fullmatch(r"[a-z0-9][a-z0-9._-]*", action["_index"])
        assert datetime.fromisoformat(document["@timestamp"]).tzinfo
        key = action["_index"], action["_id"]
        self.conflicts += key in self.stored
        status = 409 if key in self.stored else self.verdict(document)
        if status == 201:
            self.stored[key] = document
            return {"status": status}
        kinds = {
            400: "mapper_parsing",
            409: "version_conflict_engine",
            429: "es_rejected_execution",
        }
        return {"status": status, "error": {"type": f"{kinds[status]}_exception"}}
