"""A time of day that jumps while the broker runs."""

from contextlib import closing

import pytest
from harness.care import wrong_clock
from harness.raw_mqtt import RawMqtt, message_expiry

pytestmark = pytest.mark.waybill_only

LONGEST_EXPIRY_S = 315_360_000


def test_retained_message_with_the_longest_expiry_comes_after_the_clock_is_set_back(
    new_broker, tmp_path
):
    offset = tmp_path / "offset"
    offset.write_text("+0")
    environment = wrong_clock("") | {
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
    }
    del environment["FAKETIME"]  # it would overrule the file
    broker = new_broker(environment=environment).start()
    with closing(RawMqtt(broker.mqtt_port)) as client:
        client.connect("lamp")
        client.publish("state", b"on", retain=True, properties=message_expiry(2**32 - 1))
        draft = tmp_path / "draft"
        draft.write_text("-1h")
        draft.replace(offset)
        client.subscribe("state")
        message = client.receive()
    assert (message.payload, message.retain) == (b"on", True)
    assert LONGEST_EXPIRY_S - 60 < int.from_bytes(message.properties[1:]) <= LONGEST_EXPIRY_S
