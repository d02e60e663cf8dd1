"""Message metadata that uses everything AMQP 0-9-1 can carry."""

import struct
from datetime import datetime
from decimal import Decimal

from harness.amqp import LONG_TTL_MS, PERSISTENT
from harness.raw_amqp import short_string, sized

EVERY_PROPERTY = {
    "content_type": "application/json",
    "content_encoding": "utf-8",
    "headers": {
        "shop": "Тверь",
        "lines": [1, "two", {"three": None}],
        "total": Decimal("19.99"),
        "paid": True,
        "at": datetime(2024, 2, 29, 12, 30),
        "signature": b"\x00\xff",
    },
    "delivery_mode": PERSISTENT,
    "priority": 4,
    "correlation_id": "request-17",
    "reply_to": "answers",
    "expiration": str(LONG_TTL_MS),
    "message_id": "order-1001",
    "timestamp": 1_700_000_000,
    "type": "order.paid",
    "user_id": "guest",
    "app_id": "till",
    "cluster_id": "north",
}


def field(name: bytes, code: bytes, value: bytes) -> bytes:
    """One encoded entry of a field table."""
    return short_string(name) + code + value


# RabbitMQ's type codes, which differ from the specification's: there, "s" is a short string.
_SCALARS = {
    b"t": b"\x01",
    b"b": struct.pack(">b", -128),
    b"B": struct.pack(">B", 255),
    b"s": struct.pack(">h", -32768),
    b"u": struct.pack(">H", 65535),
    b"I": struct.pack(">i", -(2**31)),
    b"i": struct.pack(">I", 2**32 - 1),
    b"l": struct.pack(">q", -(2**63)),
    b"f": struct.pack(">f", 0.1),
    b"d": struct.pack(">d", -0.1),
    b"D": struct.pack(">BI", 3, 19990),
    b"S": sized(b"not UTF-8: \xff\x00"),
    b"x": sized(b"\x00\xce"),
    b"T": struct.pack(">Q", 1_700_000_000),
    b"V": b"",
}
_FIELDS = b"".join(field(b"type-" + code, code, value) for code, value in _SCALARS.items())
_ITEMS = b"".join(code + value for code, value in _SCALARS.items())
_ARRAY = field(b"array", b"A", sized(_ITEMS + b"F" + sized(_FIELDS) + b"A" + sized(b"")))

# Encoded table entries of every type, bare and nested, with names that are not in sorted order.
EVERY_FIELD_TYPE = _FIELDS + _ARRAY + field(b"table", b"F", sized(_FIELDS + _ARRAY))
