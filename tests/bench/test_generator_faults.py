"""The generator notices each kind of fault, committed on purpose by a stand-in for the relay."""

import contextlib
import json
import socket
import struct
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pytest
from bench_programs import LOAD

from bench.runner.generator import FAULTS, Result

COUNT = 2000  # for each of two queues; enough for the generator to forget the early ones
SIZE = 64
HELLO = struct.Struct("5I")
TOPOLOGY = f"--protocol relay --size {SIZE} --queues 2 --producers 2 --consumers 2 --name q --keep"
DURABLE = f"--persistent --confirm {COUNT} --ack each"
Records = list[bytes]


@dataclass
class Session:
    """A running generator, and the relay's end of its connections, by queue."""

    process: subprocess.Popen[str]
    producers: dict[int, socket.socket]
    consumers: dict[int, socket.socket]
    record_size: int = 0

    def published(self, queue: int) -> Records:
        with self.producers[queue].makefile("rb") as stream:
            return [stream.read(self.record_size) for _ in range(COUNT)]

    def deliver(self, queue: int, records: Records) -> None:
        self.consumers[queue].sendall(b"".join(records))

    def confirm(self, queue: int, tag: int, *, multiple: bool, method: int = 80) -> None:
        frame = struct.pack(">BHIHHQBB", 1, 1, 13, 60, method, tag, multiple, 0xCE)
        self.producers[queue].sendall(frame)

    def report(self) -> Result:
        result = json.loads(self.process.communicate(timeout=60)[0])
        assert self.process.returncode == (0 if result["ok"] else 2), result
        return result

    def faults(self) -> dict[str, int]:
        result = self.report()
        found = {fault: result[fault] for fault in FAULTS if result.get(fault)}
        assert result["ok"] == (not found)
        return found


@contextlib.contextmanager
def generator(options: str, *, producers: int = 2, consumers: int = 2) -> Iterator[Session]:
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(30)
        command = [LOAD, "--port", str(listener.getsockname()[1]), "--patience", "1"]
        command += f"{TOPOLOGY} {options}".split()
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        session = Session(process, {}, {})
        # The connection that declares comes first, and a producer then takes its place.
        for _ in range(1 + producers + consumers):
            peer = stack.enter_context(listener.accept()[0])
            hello = peer.recv(HELLO.size, socket.MSG_WAITALL)
            is_consumer, queue, session.record_size, _, _ = HELLO.unpack(hello)
            peer.settimeout(30)
            peer.sendall(b"+")
            (session.consumers if is_consumer else session.producers)[queue] = peer
        yield session


def flip_a_bit(record: bytes) -> bytes:
    return record[:-2] + bytes([record[-2] ^ 1]) + record[-1:]


# What happens to one queue's records, given the other's, and the counts that must result.
DELIVERY_FAULTS = {
    "nothing": (lambda own, other: own, {}),
    "drop one": (lambda own, other: own[:5] + own[6:], {"lost": 1}),
    "drop the last": (lambda own, other: own[:-1], {"lost": 1}),
    "repeat the first": (lambda own, other: own + own[:1], {"duplicate": 1}),
    "repeat the last": (lambda own, other: own + own[-1:], {"duplicate": 1}),
    "swap two": (lambda own, other: [own[1], own[0], *own[2:]], {"out_of_order": 1}),
    "hold one back": (lambda own, other: own[:70] + own[71:] + [own[70]], {"out_of_order": 1}),
    "flip a bit": (lambda own, other: [flip_a_bit(own[0]), *own[1:]], {"corrupt": 1, "lost": 1}),
    "wrong queue": (lambda own, other: own + other[:1], {"misrouted": 1}),
}


@pytest.mark.parametrize(("fault", "expected"), DELIVERY_FAULTS.values(), ids=DELIVERY_FAULTS)
def test_counts_delivery_faults(
    fault: Callable[[Records, Records], Records], expected: dict[str, int]
) -> None:
    with generator(f"--count {2 * COUNT}") as session:
        own, other = session.published(0), session.published(1)
        session.deliver(0, fault(own, other))
        session.deliver(1, other)
        assert session.faults() == expected


def in_three_frames(record: bytes) -> bytes:
    """The first cut is inside the stamp."""
    body = record[-1 - SIZE : -1]
    parts = (body[:5], body[5:40], body[40:])
    frames = (struct.pack(">BHI", 3, 1, len(part)) + part + b"\xce" for part in parts)
    return record[: -8 - SIZE] + b"".join(frames)


def test_checks_a_body_that_comes_in_parts() -> None:
    with generator(f"--count {2 * COUNT}") as session:
        own, other = session.published(0), session.published(1)
        own[7] = flip_a_bit(own[7])
        session.deliver(0, [in_three_frames(record) for record in own])
        session.deliver(1, other)
        assert session.faults() == {"corrupt": 1, "lost": 1}


def test_counts_refused_repeated_and_missing_confirms() -> None:
    with generator(f"--count {2 * COUNT} --mode publish {DURABLE}", consumers=0) as session:
        session.published(0)
        session.published(1)
        session.confirm(0, 1, multiple=False, method=120)
        session.confirm(0, COUNT, multiple=True)
        session.confirm(0, 2, multiple=False)
        session.confirm(1, COUNT - 3, multiple=True)
        assert session.faults() == {"refused": 1, "stray_confirms": 1, "unconfirmed": 3}


@pytest.fixture(scope="module")
def crashed() -> tuple[str, Records]:
    """The report and the first queue's records of a run in which the broker confirmed 100."""
    with generator(f"--until-crash --mode publish {DURABLE}", consumers=0) as session:
        records = session.published(0)
        session.published(1)
        session.confirm(0, 100, multiple=True)
        assert json.loads(session.process.stdout.readline()) == {"confirming": True}
        session.producers[1].close()
        return session.report()["progress"], records


def test_reports_what_was_confirmed_before_a_crash(crashed: tuple[str, Records]) -> None:
    first, second = crashed[0].split(",")
    assert first.startswith("0:100:")
    assert second == f"0:0:{COUNT}"


# Which records come back, after 10 were delivered and 100 confirmed of the 200 sent.
RECOVERIES = {
    "all": (range(200), {}),
    "only those that must": (range(10, 100), {}),
    "not the first owed": (range(11, 200), {"lost": 1}),
    "not the last confirmed": (range(10, 99), {"lost": 1}),
    "two swapped": ([11, 10, *range(12, 100)], {"out_of_order": 1}),
    "one never sent": ([*range(10, 100), 200], {"corrupt": 1}),
}


@pytest.mark.parametrize(("sequences", "expected"), RECOVERIES.values(), ids=RECOVERIES)
def test_checks_what_survives_a_crash(
    crashed: tuple[str, Records], sequences: list[int], expected: dict[str, int]
) -> None:
    with generator(f"--mode recover --progress 10:100:200,0:0:0 {DURABLE}", producers=0) as session:
        session.deliver(0, [crashed[1][sequence] for sequence in sequences])
        assert session.faults() == expected


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--size 15", "--size"),
        ("--protocol smtp", "--protocol"),
        ("--count 3 --producers 2", "multiple of --producers"),
        ("--mode publish", "needs --confirm"),
        ("--mode recover --progress 1:2", "DELIVERED:CONFIRMED:SENT"),
        ("--reject", "needs --ack"),
        ("--uuid --message-id", "not both"),
        ("--stamp fixed", "needs --mode publish"),
        ("--uuid-header id --protocol stomp", "are for AMQP"),
    ],
)
def test_refuses_bad_options(options: str, complaint: str) -> None:
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        command = [LOAD, "--port", str(unused.getsockname()[1]), *options.split()]
        done = subprocess.run(command, capture_output=True, timeout=30, check=False)
    assert done.returncode == 1
    assert complaint in json.loads(done.stdout)["error"]
