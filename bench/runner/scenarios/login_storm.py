"""The part of `admin` in which many users log in at once, beside a client that keeps working."""

import asyncio
import multiprocessing
import struct
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import pika.frame
from pika import spec

from ..broker import Broker
from ..errors import BenchError, require
from ..management import call
from .scenario import open_channel, round_trip_s, show, worst_round_trip_s

TIMEOUT_S = 300
FRAME_HEADER = struct.Struct(">BHI")


def login(number: int) -> tuple[str, str]:
    return f"user-{number}", f"password-{number}"


async def expect(reader: asyncio.StreamReader, kind: type) -> Any:
    header = await reader.readexactly(FRAME_HEADER.size)
    rest = await reader.readexactly(FRAME_HEADER.unpack(header)[2] + 1)
    method = pika.frame.decode_frame(header + rest)[1].method
    require(isinstance(method, kind), f"a login was answered with {method}")
    return method


async def log_in(port: int, user: str, password: str) -> asyncio.StreamWriter:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    def send(method: Any) -> None:
        writer.write(pika.frame.Method(0, method).marshal())

    writer.write(pika.frame.ProtocolHeader().marshal())
    await expect(reader, spec.Connection.Start)
    properties = {"capabilities": {"authentication_failure_close": True}}
    send(spec.Connection.StartOk(properties, "PLAIN", f"\0{user}\0{password}"))
    tune = await expect(reader, spec.Connection.Tune)
    send(spec.Connection.TuneOk(tune.channel_max, tune.frame_max, 0))
    send(spec.Connection.Open("/"))
    await expect(reader, spec.Connection.OpenOk)
    return writer


async def log_in_all(port: int, clients: int) -> float:
    began = time.monotonic()
    async with asyncio.timeout(TIMEOUT_S):
        writers = await asyncio.gather(*(log_in(port, *login(each)) for each in range(clients)))
    took_s = time.monotonic() - began
    for writer in writers:
        writer.close()
    return took_s


def storm(port: int, clients: int) -> float:
    """Returns the seconds until every client was logged in. None tries twice."""
    try:
        return asyncio.run(log_in_all(port, clients))
    except (OSError, EOFError) as error:
        raise BenchError(f"a client could not log in: {error!r}") from None


def run(broker: Broker, clients: int, watch_s: float) -> None:
    logins = [login(number) for number in range(clients)]
    rights = {"vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}
    document = {
        "users": [{"name": name, "password": password} for name, password in logins],
        "permissions": [rights | {"user": name} for name, _ in logins],
    }
    show(f"creating {clients} users", call(broker, "POST", "definitions", document).seconds, "s")

    # After a restart no password has been checked yet, so every login costs a whole hash.
    broker.stop()
    broker.start()

    # The storm has its own process, so that it cannot hold the other client's interpreter.
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, context) as pool, open_channel(broker) as channel:
        pool.submit(int).result()
        queue = channel.queue_declare("", exclusive=True).method.queue
        before_s = worst_round_trip_s(channel, queue, watch_s)
        storming = pool.submit(storm, broker.entrant.ports["amqp"], clients)
        worst_s = round_trip_s(channel, queue)
        while not storming.done():
            time.sleep(0.001)  # leaves the processor to the hashes
            worst_s = max(worst_s, round_trip_s(channel, queue))
    show(f"until {clients} clients are logged in", storming.result(), "s")
    show("other client's worst round trip, before", before_s * 1000, "ms")
    show("other client's worst round trip, meanwhile", worst_s * 1000, "ms")
