"""Looking into a queue without disturbing it."""

import base64
from datetime import UTC, datetime, timedelta, timezone

import pytest
from harness.api import assert_fields, path
from harness.host import HOUR_MS, Queue, next_millisecond, now_ms

pytestmark = pytest.mark.waybill_only

BINARY = bytes(range(256))


@pytest.fixture
def queue(host):
    return host.queue("заказы", retry=[])


def test_message_is_shown_in_full(host, queue):
    host.channel.queue_bind(queue.name, "amq.direct", "новый")
    properties = {"message_id": "чек-1", "expiration": str(HOUR_MS), "headers": {"город": "Тверь"}}
    before = now_ms()
    host.publish("новый", "заказ", exchange="amq.direct", **properties)
    message = queue.only()
    assert before - 1000 <= message["arrived_at"] <= now_ms() + 1000
    assert message == {
        "sequence": message["sequence"],
        "journey": host.journey("чек-1")["sequence"],
        "id": "чек-1",
        "state": "waiting",
        "arrived_at": message["arrived_at"],
        "expires_at": message["arrived_at"] + HOUR_MS,
        "exchange": "amq.direct",
        "routing_key": "новый",
        "properties": properties | {"delivery_mode": 2},
        "payload": "заказ",
        "payload_encoding": "string",
        "payload_bytes": 10,
        "redelivered": False,
        "attempts": 0,
    }


def test_each_state_shows_its_own_messages(host, queue):
    queue.park("parked")
    queue.publish("in-flight", "waiting")
    queue.publish("delayed", headers={"x-delay": HOUR_MS})
    queue.get()
    for state in ("waiting", "in-flight", "delayed", "parked"):
        assert_fields(queue.only(state), payload=state, state=state, id=None)
    assert queue.browse("original") == []
    by_default = host.api.get(queue.target("messages"))
    assert by_default == {"messages": queue.browse("waiting"), "next": None}


def test_waiting_messages_are_shown_in_the_order_of_delivery(host):
    queue = host.queue("orders", {"x-max-priority": 9})
    for priority in (1, 9, 1, 5, 9):
        queue.publish(f"{priority}-{now_ms()}", priority=priority, delivery_mode=1 + priority % 2)
    queue.reject(requeue=True)
    assert queue.payloads() == queue.payloads(limit=1) == queue.drain()


def test_looking_at_a_dead_letter_25_times_changes_nothing(host):
    queue = host.queue(retry=[{"attempts": 1, "every": "1ms"}])
    queue.publish("retried", "second", "third")
    queue.reject()
    queue.wait_for(waiting=3)
    before, journeys = queue.browse(), host.journeys()
    for _ in range(25):
        seen = queue.browse()[:2]
        assert [each["payload"] for each in seen] == ["retried", "second"]
    assert (queue.browse(), host.journeys()) == (before, journeys)
    taken = [queue.ack() for _ in range(3)]
    assert [(each.text, each.method.redelivered, each.headers) for each in taken] == [
        ("retried", True, {"x-delivery-count": 1}),
        ("second", False, None),
        ("third", False, None),
    ]


class TestFilters:
    @pytest.fixture(params=["waiting", "parked"])
    def find(self, request, queue):
        queue.publish("молоко 1", message_id="чек-1", headers={"город": "Тверь", "shop": 417})
        queue.publish("хлеб 2", headers={"x-gmt-message-id": "g-2", "город": "a=b", "paid": True})
        queue.publish(b"\xff" * 70_000 + "молоко 3".encode(), message_id="чек-10")
        if request.param == "parked":
            queue.park()
        numbers = {each["sequence"]: at + 1 for at, each in enumerate(queue.browse(request.param))}

        def run(**query):
            return [numbers[each["sequence"]] for each in queue.browse(request.param, **query)]

        run.sequences = list(numbers)
        return run

    def test_by_id(self, find):
        assert [find(id=id) for id in ("чек-1", "g-2", "чек")] == [[1], [2], []]

    def test_by_header(self, find):
        assert find(header="город") == [1, 2]
        assert find(header="город=Тверь") == find(header="shop=417") == [1]
        assert find(header="город=a=b") == find(header="paid=true") == [2]
        assert find(header="город=Тве") == find(header="missing") == []

    def test_by_text_anywhere_in_the_body(self, find):
        assert find(text="молоко") == [1, 3]
        assert find(text="мол.ко") == []

    def test_by_sequences(self, find):
        first, _, third = find.sequences
        assert find(sequences=f"{third},{first},{third + 1000}") == [1, 3]

    def test_by_several_at_once(self, find):
        assert find(text="молоко", header="город") == [1]


def test_filter_by_time_takes_milliseconds_and_iso_8601(queue):
    queue.park("early")
    between = next_millisecond()
    queue.publish("late")
    queue.park()
    moment = datetime.fromtimestamp(between / 1000, UTC)
    for time in (
        between,
        moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        moment.isoformat(timespec="milliseconds").removesuffix("+00:00"),
        moment.astimezone(timezone(timedelta(hours=5))).isoformat(),
    ):
        assert queue.payloads("parked", until=time) == ["early"]
        assert queue.payloads("parked", since=time) == ["late"]
    assert len(queue.browse("parked", since="2001-02-03", until="2201-02-03T09:30")) == 2


def test_time_of_a_parked_message_is_that_of_its_arrival(queue):
    queue.publish("order")
    between = next_millisecond()
    queue.park()
    message = queue.only("parked", until=between)
    assert message["arrived_at"] < between < message["since"]


def test_binary_body_comes_as_base64(queue):
    queue.publish(BINARY, "text", b"")
    shown = [(each["payload_encoding"], each["payload"]) for each in queue.browse()]
    assert shown == [
        ("base64", base64.b64encode(BINARY).decode()),
        ("string", "text"),
        ("string", ""),
    ]
    assert queue.payloads(encoding="base64")[1] == "dGV4dA=="


def test_id_and_headers_of_any_bytes_give_valid_json(queue):
    queue.publish("order", message_id=b"\xff\n", headers={b"\xfe": b"\x00\xff", "line": 'a\n"b'})
    assert queue.only()["properties"]["headers"]["line"] == 'a\n"b'


def test_body_is_cut_unless_it_is_wanted_whole(queue):
    queue.publish("x" * 70_000)
    queries = [{}, {"truncate": 5}, {"truncate": 0}, {"export": True}]
    shown = [queue.only(**query) for query in queries]
    assert [len(each["payload"]) for each in shown] == [65_536, 5, 70_000, 70_000]
    assert {each["payload_bytes"] for each in shown} == {70_000}


def test_text_that_is_cut_inside_a_character_stays_text(queue):
    queue.publish("заказ")
    assert_fields(queue.only(truncate=5), payload="за", payload_encoding="string")


@pytest.mark.parametrize("state", ["waiting", "parked"])
def test_long_queue_is_read_in_pages_and_searched_to_its_end(host, queue, state):
    bodies = queue.fill(7000)
    if state == "parked":
        queue.park()
    first = host.api.get(queue.target("messages"), state=state)
    assert [each["payload"] for each in first["messages"]] == bodies[:50]
    assert queue.payloads(state) == bodies
    for body in (bodies[0], bodies[3500], bodies[-1]):
        assert queue.payloads(state, id=body) == [body]
    assert queue.payloads(state, text="-699") == [each for each in bodies if "-699" in each]


def test_next_page_skips_nothing_when_the_queue_has_moved(host, queue):
    queue.publish(*"abcde")
    first = host.api.get(queue.target("messages"), limit=2)
    queue.ack()
    queue.publish("f")
    second = host.api.get(queue.target("messages"), after=first["next"])
    assert [each["payload"] for each in second["messages"]] == [*"cdef"]


def test_answer_holds_at_most_16_mib(host, queue):
    queue.publish(*["x" * 6 * 2**20] * 4, delivery_mode=1)
    page = host.api.get(queue.target("messages"), truncate=0)
    assert len(page["messages"]) in (1, 2)
    rest = host.api.get(queue.target("messages"), truncate=1, after=page["next"])
    assert len(page["messages"] + rest["messages"]) == 4


@pytest.mark.parametrize(
    "query",
    [
        "state=lost",
        "limit=0",
        "limit=1001",
        "limit=many",
        "truncate=-1",
        "encoding=hex",
        "since=yesterday",
        "until=2027-13-45",
        "sequences=1,two",
        "after=nonsense",
        "export=yes",
    ],
)
def test_bad_parameter_is_refused_by_name(host, queue, query):
    error = host.api.request("GET", f"{queue.target('messages')}?{query}").expect(400)
    assert query.split("=")[0] in error["reason"]


def test_missing_queue_is_not_found(host):
    missing = Queue(host, "missing")
    assert host.api.status("GET", missing.target("messages")) == 404
    assert missing.ask_for("count").status == missing.edit(1).status == 404


def test_looking_needs_the_read_right_whatever_the_tag(host, queue, new_user):
    queue.publish("secret")
    for tag in ("management", "monitoring", "administrator"):
        blind = new_user(tag, vhost=host.name, read="^other$")
        assert blind.status("GET", queue.target("messages")) == 401
    reader = new_user("management", vhost=host.name, configure="", write="", read="^заказы$")
    assert queue.as_user(reader).payloads() == ["secret"]


def test_export_is_audited_and_a_look_is_not(host, queue):
    queue.park("order")
    before = host.api.get("audit", limit=1)
    queue.browse("parked", truncate=0)
    assert host.api.get("audit", limit=1) == before
    queue.browse("parked", export=True)
    (entry,) = host.api.get("audit", limit=1)
    assert entry["action"].startswith(f"GET /api/{path('queues', host.name)}")
    assert "export" in entry["action"]
