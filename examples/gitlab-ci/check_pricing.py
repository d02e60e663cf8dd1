"""Plays a shop at the hub $HUB, which tests the routes and the connector together."""

import base64
import json
import os
import unittest
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen


def call(target: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> Any:
    login = base64.b64encode(f"shop:{os.environ['SHOP_PASSWORD']}".encode()).decode()
    headers = {"Authorization": f"Basic {login}"} | (headers or {})
    return urlopen(Request(f"http://{os.environ['HUB']}/bus/{target}", body, headers))


class Pricing(unittest.TestCase):
    def test_an_order_gets_its_quote(self) -> None:
        envelope = {"data-type": "order", "data-action": "create", "message-id": "order-1"}
        headers = {f"x-gmt-{key}": value for key, value in envelope.items()}
        headers["Content-Type"] = "application/json"
        call("messages", Path("samples/orders.json").read_bytes(), headers).close()
        with call("messages?wait=10") as quote:
            self.assertEqual(quote.headers["x-gmt-correlation-id"], "order-1")
            self.assertEqual(json.load(quote), {"total": "269.70"})
