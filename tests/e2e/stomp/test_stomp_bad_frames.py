import pytest
from stomp_tools import encode

pytestmark = pytest.mark.waybill_only

MIB = 1 << 20
SEND = b"SEND\ndestination:/topic/t\n"
BEGIN = encode("BEGIN", transaction="t")


def subscribe(**headers):
    return encode("SUBSCRIBE", **{"id": 0, "destination": "/topic/t"} | headers)


def many(command, count, header, **headers):
    return b"".join(encode(command, **headers, **{header: number}) for number in range(count))


CASES = [
    (b"send\n\n\0", "frame_error", "'send' is not a command"),
    (SEND + b"\0", "frame_error", "NUL before the blank line"),
    (SEND + b"k\n\n\0", "frame_error", "not of the form name:value"),
    (SEND + b":v\n\n\0", "frame_error", "not of the form name:value"),
    (SEND + b"k:a\rb\n\n\0", "frame_error", "carriage return"),
    (SEND + b"k:v\n" * 128 + b"\n\0", "frame_error", "more than 128 headers"),
    (SEND + b"k:" + b"v" * 65536, "frame_error", "more than 65536 bytes"),
    (SEND + b"content-length:1\n\nab\0", "frame_error", "no NUL follows the 1 bytes"),
    (SEND + b"content-length:-1\n\n\0", "command_invalid", "must be a number"),
    (SEND + b"content-length:16777217\n\n", "precondition_failed", "limit of 16777216"),
    (SEND + b"\n" + b"x" * (16 * MIB + 1), "precondition_failed", "limit of 16777216 bytes"),
    (SEND + b"k" * 256 + b":v\n\n\0", "command_invalid", "longer than 255 bytes"),
    (SEND + b"type:" + b"v" * 256 + b"\n\n\0", "command_invalid", "at most 255 bytes"),
    (SEND + b"message-id:1\n\n\0", "command_invalid", "use amqp-message-id"),
    (SEND + b"expiration:soon\n\n\0", "precondition_failed", "invalid expiration"),
    (SEND + b"transaction:t\n\n\0", "not_found", "no transaction 't'"),
    (SEND + b"destination-type:any\n\n\0", "command_invalid", "ANYCAST or MULTICAST"),
    (encode("SEND"), "command_invalid", "must include the 'destination' header"),
    (encode("SEND", destination="/other/x"), "command_invalid", "use /queue/"),
    (encode("SEND", destination="/queue/"), "command_invalid", "name is empty"),
    (encode("SEND", destination="/exchange//k"), "command_invalid", "name is empty"),
    (encode("SEND", destination="q" * 256), "command_invalid", "a name or key is longer"),
    (encode("SEND", destination=r"a\nb"), "command_invalid", "line break"),
    (encode("SEND", destination="amq.mine"), "access_refused", "reserved prefix"),
    (encode("SEND", destination="/exchange/none"), "not_found", "no exchange 'none'"),
    (subscribe(destination="/temp-queue/t"), "command_invalid", "only be named in reply-to"),
    (subscribe(id="/temp-queue/t"), "command_invalid", "other than the name of a temporary"),
    (subscribe(id="i" * 1025), "not_allowed", "longer than 1024 bytes"),
    (subscribe(ack="never"), "command_invalid", "auto, client or client-individual"),
    (subscribe(prefetch_count=-1), "command_invalid", "'prefetch-count' is '-1'"),
    (subscribe(x_expires="soon"), "command_invalid", "'x-expires' is 'soon'"),
    (subscribe(auto_delete="no"), "command_invalid", "true or false"),
    (subscribe(x_retry_policy="none"), "precondition_failed", "no retry policy"),
    (subscribe(selector="a = = 1"), "command_invalid", "selector at position 5"),
    (subscribe(id=None, durable="true"), "command_invalid", "'id' is required"),
    (subscribe(durable_subscription_name="n"), "command_invalid", "needs a 'client-id'"),
    (subscribe() * 2, "not_allowed", "'0' already exists"),
    (many("SUBSCRIBE", 4097, "id", destination="/topic/t"), "not_allowed", "4096 subscriptions"),
    (encode("UNSUBSCRIBE", id=0), "not_found", "'0' is none"),
    (encode("ACK"), "command_invalid", "must include the 'id' header"),
    (encode("NACK", id="1"), "command_invalid", "a MESSAGE on this connection"),
    (encode("COMMIT"), "command_invalid", "must include the 'transaction' header"),
    (BEGIN * 2, "not_allowed", "has begun already"),
    (many("BEGIN", 65, "transaction"), "not_allowed", "64 open transactions"),
    (encode("CONNECT"), "command_invalid", "logged in already"),
]


@pytest.mark.parametrize(("sent", "title", "complaint"), CASES, ids=[case[2] for case in CASES])
def test_bad_input_closes_only_its_connection(log_in, sent, title, complaint):
    client, bystander = log_in(), log_in()
    client.socket.sendall(sent)
    client.expect_error(title, complaint)
    assert bystander.arrived() == []


def test_client_that_has_not_logged_in_may_send_little(call):
    client = call()
    client.socket.sendall(b"CONNECT\ncontent-length:2000\n\n")
    client.expect_error("Bad CONNECT", "limit of 1024 bytes")


@pytest.mark.parametrize("length", [16 * MIB, None])
def test_largest_body_arrives_whole(client, name, length):
    body = bytes(range(1, 129)) * (16 * MIB // 128)
    client.subscribe(f"/topic/{name}")
    client.write("SEND", body, destination=f"/topic/{name}", content_length=length)
    assert client.message().body == body


def test_transactions_share_one_limit(new_broker, log_in):
    client = log_in(broker=new_broker(config='[limits]\nmax_transaction_size = "1MiB"\n').start())
    for transaction in "abc":
        client.write("BEGIN", transaction=transaction)
    client.send("/queue/q", "x" * 600_000, transaction="a")
    client.write("ABORT", transaction="a")
    client.ask("SEND", "x" * 600_000, destination="/queue/q", transaction="b")
    client.send("/queue/q", "x" * 600_000, transaction="c")
    client.expect_error("precondition_failed", "transactions are larger")
