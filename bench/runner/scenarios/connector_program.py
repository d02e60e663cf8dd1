"""The program of the scenario `connectors`. Its system's address ends with the number of items.

`give` sends that many messages. `take` lists the ids of those that it gets, in a file that is named
as the system.
"""

import json
import os
import sys
import threading
from pathlib import Path


def give(system: str) -> None:
    threading.Thread(target=sys.stdin.buffer.read).start()
    for number in range(int(system.rpartition("-")[2])):
        line = {"type": "send", "id": number, "envelope": {"message-id": str(number)}}
        print(json.dumps(line | {"body": "x" * 1024}), flush=True)


def take(system: str) -> None:
    with Path(system).open("w", buffering=1) as taken:
        for line in map(json.loads, sys.stdin.buffer):
            print(line["envelope"]["message-id"], file=taken)
            print(json.dumps({"type": "verdict", "id": line["id"], "result": "done"}), flush=True)


if __name__ == "__main__":
    {"give": give, "take": take}[sys.argv[1]](os.environ["WAYBILL_SYSTEM"])
