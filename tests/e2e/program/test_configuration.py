"""The TOML file, and how a mistake in it is reported."""

import codecs

import pytest
from pika.spec import Connection

pytestmark = pytest.mark.waybill_only

EVERY_SETTING = """\
# A comment.
virtual_hosts = ["shop", "склад"]

[amqp]
bind = "127.0.0.1"
port = 5672
heartbeat = "25s"
handshake_timeout = "10s"

[limits]
max_message_size = "16MiB"

[storage]
memory_budget = "64MiB"
disk_reserve = "64MiB"
"""


def report_for(new_broker, config, line):
    """Returns what the broker says from the place where it names that line of the file."""
    broker = new_broker(config=config)
    _, place, report = broker.fail_to_start().partition(f"{broker.config_file}:{line}: ")
    assert place, broker.stderr
    return report


@pytest.mark.parametrize(
    "config",
    [
        EVERY_SETTING.encode(),
        codecs.BOM_UTF8 + EVERY_SETTING.encode(),
        EVERY_SETTING.replace("\n", "\r\n").encode(),
    ],
    ids=["plain", "byte-order-mark", "crlf"],
)
def test_settings_are_read(new_broker, dial, connect, config):
    broker = new_broker(config=config).start()
    connect(broker, virtual_host="склад").close()
    client = dial(broker)
    client.log_in()
    assert client.expect(Connection.Tune, channel=0).heartbeat == 25


def test_empty_file_means_the_defaults(new_broker, connect):
    connect(new_broker(config="").start())


def test_offset_is_added_to_a_configured_port(new_broker, connect):
    broker = new_broker()
    port = broker.amqp_port + 1
    broker.config = f"[amqp]\nport = {port - broker.port_offset}\n"
    broker.amqp_port = port
    connect(broker.start())


@pytest.mark.parametrize(
    ("config", "line", "unknown", "nearest"),
    [
        ('[amqp]\nport = 5672\nhartbeat = "5s"\n', 3, "hartbeat", "heartbeat"),
        ('\nvirtual_host = ["shop"]\n', 2, "virtual_host", "virtual_hosts"),
        ('# Sizes.\n\n[limts]\nmax_message_size = "1MiB"\n', 3, "limts", "limits"),
        ('[storage]\r\n\r\nmemory_buget = "1GiB"\r\n', 3, "memory_buget", "memory_budget"),
    ],
    ids=["key", "top-level-key", "section", "crlf"],
)
def test_unknown_key_is_reported_with_its_line_and_the_nearest_valid_one(
    new_broker, config, line, unknown, nearest
):
    report = report_for(new_broker, config, line)
    assert unknown in report
    assert nearest in report


@pytest.mark.parametrize(
    "config",
    [
        "[amqp]\nport = = 1\n",
        '[amqp]\nport = "many"\n',
        "[amqp]\nport = 70000\n",
        "[amqp]\nport = -1\n",
        '[amqp]\nheartbeat = "soon"\n',
        '[limits]\nmax_message_size = "16 parsecs"\n',
        '[limits]\nmax_message_size = "99999999999999999999GiB"\n',
        '\nvirtual_hosts = "shop"\n',
        "\nvirtual_hosts = [1]\n",
        "\namqp = 1\n",
    ],
    ids=lambda config: config.splitlines()[1],
)
def test_bad_value_is_reported_with_its_line(new_broker, config):
    assert report_for(new_broker, config, line=2).strip()
