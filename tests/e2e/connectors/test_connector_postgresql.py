"""PostgreSQL, on a real server: an outbox table in, and a statement out."""

from contextlib import closing

import pytest
from harness.bus import texts
from harness.postgres import Postgres
from harness.site import ENVELOPE
from harness.waiting import wait_until

pytestmark = pytest.mark.waybill_only

SCHEMA = """
    CREATE TABLE outbox (id bigserial PRIMARY KEY, body text, kind text, "Когда" timestamptz,
                         bytes bytea, sent timestamptz, error text);
    CREATE TABLE items (id text PRIMARY KEY);
    CREATE TABLE stock (item text REFERENCES items, amount numeric CHECK (amount >= 0));
    CREATE TABLE log (a text, b text, c text, d bytea);
"""
STOCK = {"statement": "INSERT INTO stock VALUES ($1, $2)", "parameters": ["object-id", "body"]}


@pytest.fixture
def database(postgres):
    return postgres.new_database(SCHEMA)


@pytest.fixture
def take(new_site, database):
    def start(**keys):
        settings = database.settings | {"table": "public.outbox", "poll-every": "10ms"} | keys
        local = {"limits": {"max_message_size": "64KiB"}}
        return new_site(local, sources=[ENVELOPE | {"postgresql": settings}])

    return start


@pytest.fixture
def give(new_site, database):
    return lambda **keys: new_site(recipient={"postgresql": database.settings | keys})


def wait_for_rows(database, query, rows):
    wait_until(lambda: database.rows(query) == rows, f"{query} to give {rows}")


def test_columns_become_the_envelope_and_rows_are_marked(anywhere, take, database):
    database.run(r"""INSERT INTO outbox (bytes, kind, "Когда")
                     VALUES ('\xff00', 'молоко', '2027-01-02 09:30:47+00'), (NULL, NULL, NULL)""")
    site = take(body="bytes", mark="sent", columns={"object-id": "kind", "timestamp": "Когда"})
    first, second = site.receive(2)
    assert (first.body, first["object_id"]) == (b"\xff\0", "молоко")
    assert first["timestamp"].startswith("2027-01-02T")
    assert (second.body, second["object_id"]) == (b"", None)
    wait_for_rows(database, "SELECT count(sent) FROM outbox", [[2]])


def test_a_row_that_commits_late_is_not_skipped(take, database):
    site = take()
    with database.transaction("INSERT INTO outbox (body) VALUES ('late')"):
        database.run("INSERT INTO outbox (body) VALUES ('early')")
        assert site.erp.receive().text == "early"
    assert site.erp.receive().text == "late"


def test_a_key_that_is_used_again_is_another_message(take, database):
    site = take()
    for _ in range(2):
        database.run("INSERT INTO outbox (id, body) VALUES (1, 'same')")
        assert site.erp.receive().text == "same"
        wait_for_rows(database, "SELECT id FROM outbox", [])


def test_a_row_that_changes_before_it_is_deleted_is_sent_again(take, database):
    database.run("INSERT INTO outbox (body) VALUES ('old')")
    with database.transaction("UPDATE outbox SET body = 'new'"):
        site = take()
        assert site.erp.receive().text == "old"
    assert site.erp.receive().text == "new"


def test_a_notification_ends_the_wait(take, database):
    site = take(listen="Новое", **{"poll-every": "1h"})
    site.wait_for("ok")
    for body in "ab":
        database.run(f"""INSERT INTO outbox (body) VALUES ('{body}'); NOTIFY "Новое" """)
        assert site.erp.receive().text == body


def test_kills_lose_no_row_and_double_none(anywhere, take, database):
    database.run("INSERT INTO outbox (body) SELECT generate_series(1, 450)")
    # The lock keeps the first batch from being deleted, so the kill falls after it is stored.
    with database.transaction("LOCK outbox IN SHARE MODE"):
        site = take(timeout="10s")
        waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'relation'"
        wait_until(lambda: database.rows(waiting), "the DELETE")
        site.process.kill()
        database.run(f"SELECT pg_terminate_backend(pid, 10000) FROM ({waiting}) AS them")
    site.process.start()
    wait_for_rows(database, "SELECT count(*) FROM outbox", [[0]])
    assert texts(site.receive(450)) == [str(number) for number in range(1, 451)]


REFUSED = """INSERT INTO outbox (body, kind)
             VALUES ('no route', 'unknown'), (repeat('x', 70000), NULL), ('good', NULL)"""


def test_refused_rows_get_their_error(take, database):
    database.run(REFUSED)
    site = take(error="error", columns={"data-type": "kind"})
    assert site.erp.receive().text == "good"
    errors = [["ADP-1404"], ["ADP-1413"]]
    wait_for_rows(database, "SELECT left(error, 8) FROM outbox ORDER BY id", errors)


def test_with_no_column_for_errors_a_refused_row_is_parked_or_left(anywhere, take, database):
    database.run(REFUSED + "; UPDATE outbox SET \"Когда\" = 'infinity' WHERE id = 1")
    site = take(columns={"timestamp": "Когда"})
    assert site.erp.receive().text == "good"
    wait_for_rows(database, "SELECT id FROM outbox", [[2]])
    wait_until(lambda: site.hub.api.exists("queues/%2F/amq.bus.refused"), "the refusal")
    assert site.hub.queue("amq.bus.refused").payloads("parked") == ["no route"]


def test_both_ways_go_on_after_the_server_has_been_away(new_site, postgres, database):
    outbox = database.settings | {"table": "outbox", "poll-every": "10ms"}
    recipient = {"postgresql": database.settings | STOCK}
    site = new_site(sources=[ENVELOPE | {"postgresql": outbox}], recipient=recipient)
    site.erp.send("1")
    site.wait_for("ok", "recipient")
    with postgres.stopped():
        site.erp.send("2")
        site.wait_for("failing")
        site.wait_for("failing", "recipient")
    database.run("INSERT INTO outbox (body) VALUES ('after')")
    wait_until(lambda: "after" in texts(site.erp.drain()), "the row")
    wait_for_rows(database, "SELECT amount FROM stock ORDER BY 1", [[1], [2]])


def test_values_reach_the_statement_as_they_are(anywhere, give, database):
    parameters = ["object-id", "body/line/price", "body/note", "body-bytes"]
    site = give(statement="INSERT INTO log VALUES ($1, $2, $3, $4)", parameters=parameters)
    awkward = "O'Brien\"); -- \\"
    site.erp.send('{"line": {"price": 19.90}, "note": null}', object_id=awkward)
    xml = "<r><line><price>0123</price></line><note>чек</note></r>".encode("cp1251")
    site.erp.send(xml, {"Content-Type": "text/xml; charset=windows-1251"})
    rows = [[None, "0123", "чек", len(xml)], [awkward, "19.90", None, 40]]
    wait_for_rows(database, "SELECT a, b, c, length(d) FROM log ORDER BY b", rows)


@pytest.mark.parametrize(
    ("body", "item", "words", "is_retried"),
    [
        ("-1", None, "SQLSTATE 23514", False),
        ("many", None, "SQLSTATE 22P02", False),
        (b"123\0", None, "the parameter 'body'", False),
        ("1", "missing", "SQLSTATE 23503", True),
    ],
    ids=["check", "type", "zero byte", "foreign key"],
)
def test_a_bad_message_is_parked_and_others_pass(give, database, body, item, words, is_retried):
    site = give(**STOCK)
    site.erp.send(body, object_id=item)
    site.erp.send("5")
    error = site.erp.receive()
    assert words in error.error_text
    assert error["error_retry"] == str(is_retried).lower()
    wait_for_rows(database, "SELECT amount FROM stock", [[5]])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"password": "wrong"}, "authentication failed"),
        ({"statement": "INSERT INTO missing VALUES ($1, $2)"}, "SQLSTATE 42P01"),
        ({"statement": "BEGIN", "parameters": []}, "transaction open"),
        ({"ssl-mode": "require"}, "SSL"),
    ],
    ids=["password", "table", "transaction", "TLS"],
)
def test_what_is_wrong_for_every_message_makes_them_wait(give, database, keys, words):
    site = give(**STOCK | keys)
    site.erp.send_all(["1", "2"])
    site.wait_for("failing", "recipient", words)
    site.define(recipient={"postgresql": database.settings | STOCK})
    wait_for_rows(database, "SELECT amount FROM stock ORDER BY 1", [[1], [2]])


def test_the_server_is_checked_against_the_given_authority(new_site, cleanup):
    server = cleanup.enter_context(closing(Postgres()))
    stranger, own = server.use_new_certificate(), server.use_new_certificate()
    settings = server.start().new_database(SCHEMA).settings | {"table": "outbox"}
    site = new_site(sources=[{"postgresql": settings | {"ca": stranger}}])
    site.wait_for("failing", cause="certificate verify failed")
    site.define(sources=[{"postgresql": settings | {"ca": own}}])
    site.wait_for("ok")


def test_a_statement_that_hangs_stops_no_other_connector_and_no_shutdown(new_site, database):
    outbox = database.settings | {"table": "outbox", "poll-every": "10ms"}
    recipient = {"postgresql": database.settings | STOCK}
    site = new_site(sources=[ENVELOPE | {"postgresql": outbox}], recipient=recipient)
    with database.transaction("LOCK stock"):
        site.erp.send("1")
        site.queue.wait_for(in_flight=1)
        database.run("INSERT INTO outbox (body) VALUES ('passes')")
        assert site.erp.receive().text == "passes"
        site.process.stop()


def test_a_slow_statement_times_out(give):
    site = give(statement="SELECT pg_sleep(600)", timeout="100ms")
    site.erp.send("1")
    assert "SQLSTATE 57014" in site.erp.receive().error_text


def test_libpq_is_loaded_only_when_it_is_needed(new_site, database):
    site = new_site()
    assert not site.process.has_loaded("libpq")
    site.define(sources=[{"postgresql": database.settings | {"table": "outbox"}}])
    site.wait_for("ok")
    assert site.process.has_loaded("libpq")
