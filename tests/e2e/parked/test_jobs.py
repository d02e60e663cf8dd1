"""Counting, moving and deleting a selection of messages, as jobs."""

import pytest
from harness.api import assert_fields, path
from harness.host import HOUR_MS, either_stop, next_millisecond
from harness.samples import EVERY_PROPERTY
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only


@pytest.fixture
def queue(host):
    return host.queue("заказы", retry=[])


@pytest.fixture
def other(host):
    return host.queue("другая")


@pytest.fixture
def full(host):
    """A queue with no room, so that a job which moves into it keeps running."""
    queue = host.queue("full", {"x-max-length": 1, "x-overflow": "reject-publish"})
    queue.publish("plug")
    return queue


def show(host, job):
    return host.api.get(path("jobs", job["id"]))


def wait_for_progress(host, job, processed):
    wait_until(lambda: show(host, job)["processed"] >= processed, f"{processed} to be processed")


def test_job_says_what_it_was_asked_and_what_it_did(host, queue, other):
    queue.publish("молоко 1", "хлеб", "молоко 2")
    asked = {"filter": {"text": "молоко"}, "to": other.name, "rate": 1000, "limit": 10}
    job = host.finished(queue.start("move", **asked))
    assert_fields(job, vhost=host.name, queue=queue.name, action="move", state="waiting", **asked)
    assert_fields(job, user="guest", status="done", total=3, examined=3, processed=2)
    assert job["started_at"] <= job["finished_at"]
    assert host.api.get("jobs")[0] == job
    assert (queue.drain(), other.drain()) == (["хлеб"], ["молоко 1", "молоко 2"])


def test_count_changes_nothing(queue):
    queue.publish("a1", "b", "a2")
    before = queue.browse()
    assert (queue.run("count"), queue.run("count", filter={"text": "a"})) == (3, 2)
    assert queue.browse() == before


def test_job_on_an_empty_queue_is_done(queue):
    assert queue.run("replay") == queue.run("delete") == 0


@pytest.mark.parametrize("by", ["id", "header", "text", "since", "until", "sequences"])
def test_delete_takes_only_what_the_filter_names(queue, by):
    queue.publish("before")
    since = next_millisecond()
    queue.publish("чек", message_id="чек-1", headers={"город": "Тверь"})
    until = next_millisecond()
    queue.publish("after", headers={"город": "Псков"})
    value, left = {
        "id": ("чек-1", ["before", "after"]),
        "header": ("город=Тверь", ["before", "after"]),
        "text": ("чек", ["before", "after"]),
        "since": (since, ["before"]),
        "until": (until, ["after"]),
        "sequences": ([queue.browse()[1]["sequence"]], ["before", "after"]),
    }[by]
    assert queue.run("delete", filter={by: value}) == 3 - len(left)
    assert queue.drain() == left


def test_empty_list_of_sequences_selects_nothing(queue):
    queue.publish("order")
    assert queue.run("delete", filter={"sequences": []}) == 0
    assert queue.drain() == ["order"]


def test_limit_takes_the_first(queue):
    queue.publish("a1", "b", "a2", "a3")
    assert queue.run("delete", filter={"text": "a"}, limit=2) == 2
    assert queue.drain() == ["b", "a3"]


@pytest.mark.parametrize("state", ["waiting", "delayed", "parked"])
@pytest.mark.parametrize("action", ["move", "delete"])
def test_job_touches_one_state_only(queue, other, action, state):
    queue.park("parked")
    queue.publish("in-flight", "waiting")
    queue.publish("delayed", headers={"x-delay": HOUR_MS})
    queue.get()
    to = {"to": other.name} if action == "move" else {}
    assert queue.run(action, state=state, **to) == 1
    assert set(queue.counts()) == {"waiting", "in_flight", "delayed", "parked"} - {state}
    assert other.drain() == ([state] if to else [])


def test_deleting_from_the_middle_of_a_long_queue_keeps_the_order_and_the_bytes(host, queue):
    kept = [body for body in queue.fill(7000) if "7" not in body]
    assert queue.run("delete", filter={"text": "7"}) == 7000 - len(kept)
    assert host.api.get(queue.target())["message_bytes_ready"] == len("".join(kept).encode())
    assert queue.drain() == kept


def test_moved_message_keeps_its_body_and_properties(queue, other):
    queue.publish(bytes(range(256)), **EVERY_PROPERTY)
    queue.run("move", to=other.name)
    message = other.get()
    assert message.body == bytes(range(256))
    assert_fields(vars(message.properties), **EVERY_PROPERTY)


@pytest.mark.parametrize("key", [None, "новый"])
def test_move_to_an_exchange_takes_the_given_key_or_the_messages_own(host, queue, other, key):
    host.channel.queue_bind(other.name, "amq.direct", key or queue.name)
    queue.publish("order")
    queue.run("move", to_exchange="amq.direct", **({"routing_key": key} if key else {}))
    assert_fields(other.only(), exchange="amq.direct", routing_key=key or queue.name)


def test_given_key_replaces_the_cc_keys_of_a_moved_message(host, queue, other):
    copy = host.queue("copy")
    queue.publish("memo", headers={"CC": [copy.name]})
    queue.run("move", to_exchange="amq.default", routing_key=other.name)
    assert other.drain() == copy.drain() == ["memo"]


def test_job_touches_only_messages_that_were_there_when_it_began(host, queue, full):
    queue.publish("a", "b")
    job = queue.start("move", to=full.name)
    queue.publish("late")
    assert [full.ack().text for _ in range(3)] == ["plug", "a", "b"]
    assert_fields(host.finished(job), status="done", total=2, processed=2)
    assert queue.drain() == ["late"]


def test_move_that_leads_back_to_the_same_queue_ends(host, queue):
    queue.publish(*"abc")
    assert queue.run("move", to_exchange=host.fan_out(queue), filter={"text": "a"}) == 1
    assert queue.drain() == [*"bca"]


def test_move_into_a_full_queue_waits(host, queue, full):
    queue.publish("order")
    job = host.api.get(path("jobs", queue.start("move", to=full.name)["id"]), wait=1)
    assert_fields(job, status="running", processed=0, finished_at=None)
    assert "full" in job["waits_because"]
    assert queue.payloads() == ["order"]
    full.ack()
    assert_fields(host.finished(job), status="done", processed=1, examined=1)


@pytest.mark.parametrize("field", ["to", "to_exchange"])
def test_move_to_a_missing_destination_is_refused(queue, field):
    error = queue.ask_for("move", **{field: "нет такой"}).expect(400, 404)
    assert "нет такой" in error["reason"]


def test_move_fails_at_a_message_that_routes_nowhere_and_leaves_it(host, queue, other):
    host.channel.queue_bind(other.name, "amq.headers", "", {"shop": 417})
    queue.publish("routed", headers={"shop": 417})
    queue.publish("stray")
    job = host.finished(queue.start("move", to_exchange="amq.headers"))
    assert_fields(job, status="failed", processed=1)
    assert "amq.headers" in job["error"]
    assert_fields(queue.only(), payload="stray", redelivered=False)


@pytest.mark.parametrize("deleted", ["source", "destination"])
def test_job_fails_when_one_of_its_queues_is_deleted(host, queue, full, deleted):
    queue.publish("order")
    job = queue.start("move", to=full.name)
    host.api.delete((queue if deleted == "source" else full).target())
    assert_fields(host.finished(job), status="failed", processed=0)


def test_rate_spreads_the_work(host, queue):
    queue.fill(60)
    job = host.finished(queue.start("delete", rate=100))
    assert job["processed"] == 60
    assert job["finished_at"] - job["started_at"] >= 400


def test_cancelled_job_stops_where_it_is(host, queue, full):
    queue.publish(*"abc")
    job = queue.start("move", to=full.name)
    full.ack()
    wait_for_progress(host, job, 1)
    host.api.delete(path("jobs", job["id"]))
    assert full.drain() == ["a"]
    assert_fields(host.finished(job), status="cancelled", processed=1)
    assert queue.drain() == ["b", "c"]


def test_two_jobs_and_a_consumer_never_take_the_same_message(host, queue, other):
    bodies, third = queue.fill(1000), host.queue("third")
    jobs = [queue.start("move", to=each.name, rate=2000) for each in (other, third)]
    consumed = [each["payload"] for each in host.api.take(host.name, queue.name)]
    counts = [host.finished(job)["processed"] for job in jobs]
    moved = [other.drain(), third.drain()]
    assert counts == [len(each) for each in moved]
    assert sorted(consumed + moved[0] + moved[1]) == sorted(bodies)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"action": "burn"}, "/action"),
        ({"action": "delete", "state": "in-flight"}, "/state"),
        ({"action": "delete", "state": "lost"}, "/state"),
        ({"action": "replay", "state": "waiting"}, "/state"),
        ({"action": "delete", "filtre": {"id": "1"}}, "/filtre"),
        ({"action": "delete", "filter": {"idd": "1"}}, "/filter/idd"),
        ({"action": "delete", "filter": "id=1"}, "/filter"),
        ({"action": "delete", "filter": {"since": "yesterday"}}, "/filter/since"),
        ({"action": "delete", "filter": {"sequences": ["one"]}}, "/filter/sequences"),
        ({"action": "delete", "filter": {"id": ""}}, "/filter/id"),
        ({"action": "delete", "rate": -1}, "/rate"),
        ({"action": "delete", "limit": -1}, "/limit"),
        ({"action": "delete", "to": "other"}, "/to"),
        ({"action": "move"}, ""),
        ({"action": "move", "to": "other", "to_exchange": "amq.direct"}, ""),
        ({}, ""),
    ],
    ids=str,
)
def test_bad_request_starts_nothing(host, queue, body, field):
    queue.publish("order")
    error = host.api.request("POST", queue.target("jobs"), body).expect(400)
    assert error.get("field", "").startswith(field)
    assert queue.counts() == {"waiting": 1}


def test_missing_job_is_not_found(api):
    for id in ("987654321", "задание"):
        assert api.status("GET", path("jobs", id)) == api.status("DELETE", path("jobs", id)) == 404


def test_job_needs_the_read_right_and_a_move_the_write_right(host, queue, other, new_user):
    queue.publish("a", "b")
    exchange = host.fan_out(other)

    def with_rights(**rights):
        return queue.as_user(new_user("management", vhost=host.name, configure="", **rights))

    blind, reader = with_rights(read="^other$"), with_rights(write=f"^{exchange}$")
    assert {blind.ask_for(action).status for action in ("count", "delete", "replay")} == {401}
    assert reader.ask_for("move", to=other.name).status == 401
    assert reader.ask_for("move", to_exchange="amq.fanout").status == 401
    assert reader.run("move", to_exchange=exchange, limit=1) == 1
    assert with_rights(write=r"^amq\.default$").run("move", to=other.name) == 1


def test_move_cannot_get_round_a_topic_permission_or_an_internal_exchange(
    host, queue, other, new_user
):
    user = new_user("management", vhost=host.name)
    rights = {"exchange": "amq.topic", "write": "^own$", "read": ""}
    host.api.put(path("topic-permissions", host.name, user.user), rights)
    host.channel.exchange_declare("inner", "fanout", internal=True)
    queue.publish("order")
    for exchange in ("amq.topic", "inner"):
        host.channel.queue_bind(other.name, exchange, "#")
        queue.as_user(user).ask_for("move", to_exchange=exchange).expect(401)
    assert (queue.drain(), other.drain()) == (["order"], [])


def test_job_is_seen_by_its_owner_and_monitoring_and_cancelled_by_its_owner_or_an_administrator(
    host, queue, full, new_user
):
    owner, stranger, watcher = (
        new_user(tag, vhost=host.name) for tag in ("management", "management", "monitoring")
    )
    queue.publish("order")
    jobs = [queue.as_user(owner).start("move", to=full.name) for _ in range(2)]
    first, second = (path("jobs", job["id"]) for job in jobs)
    for user in (owner, watcher):
        assert [job["id"] for job in user.get("jobs")[:2]] == [job["id"] for job in jobs[::-1]]
        assert user.get(first)["user"] == owner.user
    assert stranger.get("jobs") == []
    stranger.request("GET", first).expect(401, 404)
    for user in (stranger, watcher):
        user.request("DELETE", first).expect(401, 404)
    owner.delete(first)
    host.api.delete(second)
    assert [job["status"] for job in owner.get("jobs")] == ["cancelled"] * 2


@pytest.mark.parametrize("lost", ["read", "write"])
def test_job_fails_when_its_user_loses_the_right(host, queue, full, new_user, lost):
    user = new_user("management", vhost=host.name)
    queue.publish("order")
    job = queue.as_user(user).start("move", to=full.name)
    host.api.permit(user.user, host.name, **{lost: ""})
    full.ack()
    assert_fields(host.finished(job), status="failed", processed=0)


def test_job_and_its_cancelling_are_audited(host, queue, full, new_user):
    user = new_user("management", vhost=host.name)
    queue.publish("order")
    job = queue.as_user(user).start("move", to=full.name)
    user.delete(path("jobs", job["id"]))
    cancel, start = host.api.get("audit", limit=2)
    assert cancel["user"] == start["user"] == user.user
    assert cancel["action"].startswith(f"DELETE /api/jobs/{job['id']}")
    assert start["action"].startswith(f"POST /api/queues/{host.name}/")
    assert "move" in start["action"]


class TestOnItsOwnBroker:
    @pytest.fixture
    def host(self, own_host):
        return own_host

    def test_last_hundred_finished_jobs_are_kept_and_every_running_one(self, host, queue, full):
        queue.publish("order")
        running = queue.start("move", to=full.name)
        ids = [host.finished(queue.start("count"))["id"] for _ in range(103)]
        assert [job["id"] for job in host.api.get("jobs")] == [*ids[:2:-1], running["id"]]

    def test_at_most_64_run_at_once(self, host, queue, full):
        queue.publish("order")
        jobs = [queue.start("move", to=full.name) for _ in range(64)]
        assert "64" in queue.ask_for("count").expect(400, 503)["reason"]
        host.api.delete(path("jobs", jobs[0]["id"]))
        assert queue.run("count") == 1

    @either_stop
    @pytest.mark.parametrize("action", ["replay", "move", "delete"])
    def test_job_goes_on_after_a_restart_with_exact_counts(
        self, host, queue, other, restart_own, action, kill
    ):
        bodies = queue.fill(1200)
        queue.park()
        chosen = [body for body in bodies if "1" in body]
        to = {"to": other.name} if action == "move" else {}
        job = queue.start(action, state="parked", filter={"text": "1"}, rate=800, **to)
        for processed in (50, 200):
            wait_for_progress(host, job, processed)
            restart_own(kill)
        counts = {"total": 1200, "examined": 1200, "processed": len(chosen)}
        assert_fields(host.finished(job), status="done", started_at=job["started_at"], **counts)
        assert queue.payloads("parked") == [body for body in bodies if "1" not in body]
        assert queue.drain() == (chosen if action == "replay" else [])
        assert other.drain() == (chosen if action == "move" else [])

    def test_accepted_job_is_on_disk_and_still_leaves_later_messages(
        self, own_broker, host, queue, full
    ):
        queue.publish("early")
        job = queue.start("move", to=full.name)
        own_broker.restart(kill=True)
        queue.publish("late")
        assert [full.ack().text for _ in range(2)] == ["plug", "early"]
        assert_fields(host.finished(job), status="done", processed=1)
        assert queue.drain() == ["late"]

    @either_stop
    def test_finished_and_cancelled_jobs_stay_so_after_a_restart(
        self, host, queue, full, restart_own, kill
    ):
        queue.publish("deleted", "kept")
        queue.run("delete", limit=1)
        host.api.delete(path("jobs", queue.start("move", to=full.name)["id"]))
        before = host.api.get("jobs")
        restart_own(kill)
        assert host.api.get("jobs") == before
        assert queue.start("count")["id"] not in [job["id"] for job in before]
        assert queue.payloads() == ["kept"]
