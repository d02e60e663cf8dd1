"""What damage to a data folder costs, how it is reported, and what `waybill check` says of it."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import journal
from harness.bulk import label

pytestmark = pytest.mark.waybill_only

RUNS = 3
PER_RUN = 10
EVERYTHING = list(range(RUNS * PER_RUN))


@pytest.fixture
def store(queue, new_publisher, connection):
    """Leaves no client connected, since a broker that stops would wait for its goodbye."""
    connection.close()

    def run(numbers, size=200):
        with closing(new_publisher()) as publisher:
            publisher.start(queue, numbers, size).finish()

    return run


@pytest.fixture
def stored(broker, queue, store):
    """Leaves the broker stopped, with messages in three segments: each run starts a new one."""
    for run in range(RUNS):
        if run > 0:
            broker.start()
        store(range(run * PER_RUN, (run + 1) * PER_RUN))
        broker.stop()
    assert len(journal.segments(broker.data)) == RUNS
    return queue


def expect_finding(broker, text):
    before = journal.fingerprint(broker.data)
    result = broker.check()
    assert result.returncode == 1, result.stdout
    assert text in result.stdout + result.stderr
    assert journal.fingerprint(broker.data) == before


def expect_refusal(broker, cause):
    before = journal.fingerprint(broker.data)
    assert cause in broker.fail_to_start()
    assert journal.fingerprint(broker.data) == before
    expect_finding(broker, cause)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_check_passes_an_intact_folder_and_changes_nothing(broker, stored, store, end):
    broker.start()
    store(range(100))
    getattr(broker, end)()
    before = journal.fingerprint(broker.data)
    result = broker.check()
    assert (result.returncode, result.stdout) == (0, f"{broker.data} is intact\n")
    assert journal.fingerprint(broker.data) == before


def test_check_does_not_make_a_missing_folder(new_broker):
    broker = new_broker()
    expect_finding(broker, "is not a Waybill data folder")
    assert not broker.data.exists()


@pytest.mark.parametrize("part", ["size", "body"])
def test_flipped_bit_in_an_old_segment_costs_that_message_only(broker, stored, take_numbers, part):
    published = journal.records(broker.data, journal.PUBLISH)
    record = next(record for record in published if label(4) in record.payload)
    if part == "size":
        journal.flip_bit(record.file, record.offset)
    else:
        record.damage()
    expect_finding(broker, record.place)
    broker.start()
    assert take_numbers(stored, lost=1) == [number for number in EVERYTHING if number != 4]
    assert record.place in broker.stderr


@pytest.mark.parametrize("fault", ["flipped", "missing"])
def test_damaged_manifest_loses_nothing(broker, stored, take_numbers, fault):
    manifest = broker.data / "journal/manifest"
    if fault == "flipped":
        journal.flip_bit(manifest, 20)
    else:
        manifest.unlink()
    expect_finding(broker, str(manifest))
    broker.start()
    assert str(manifest) in broker.stderr
    assert take_numbers(stored) == EVERYTHING


@pytest.mark.parametrize("copies", [1, 2])
def test_damaged_checkpoint_loses_nothing(broker, stored, take_numbers, copies):
    for record in list(journal.records(broker.data, journal.CHECKPOINT))[-2:][:copies]:
        record.damage()
    broker.start()
    assert "damaged" in broker.stderr
    assert take_numbers(stored) == EVERYTHING


def test_check_names_damage_in_the_last_checkpoint(broker, stored):
    record = list(journal.records(broker.data, journal.CHECKPOINT))[-2]
    record.damage()
    expect_finding(broker, record.place)


def test_check_names_a_newest_segment_that_was_cut_short(broker, stored):
    last = list(journal.records(broker.data, journal.PUBLISH))[-1]
    os.truncate(last.file, last.offset)
    expect_finding(broker, str(last.file))


def test_damaged_index_page_loses_nothing(broker, queue, store, take_numbers):
    numbers = range(9000)
    store(numbers, size=20)
    broker.stop()
    page = next(journal.records(broker.data, journal.PAGE))
    page.damage()
    expect_finding(broker, page.place)
    broker.start()
    assert take_numbers(queue) == list(numbers)
    assert page.place in broker.stderr


@pytest.mark.parametrize("which", range(RUNS), ids=["oldest", "middle", "newest"])
def test_missing_segment_is_named_and_an_empty_file_stands_in(broker, stored, take_numbers, which):
    segment = journal.segments(broker.data)[which]
    segment.unlink()
    expect_refusal(broker, f"{segment} is missing")
    segment.touch()
    broker.start()
    # The newest segment took with it the checkpoint that knew of its messages.
    lost = 0 if which == RUNS - 1 else PER_RUN
    assert take_numbers(stored, lost) == [n for n in EVERYTHING if n // PER_RUN != which]


def test_missing_journal_is_named(broker, stored):
    shutil.rmtree(broker.data / "journal")
    expect_refusal(broker, f"the journal in {broker.data}/journal/ is missing")


def test_missing_catalog_is_named(broker, stored):
    catalog = broker.data / "catalog.db"
    catalog.unlink()
    expect_refusal(broker, f"{catalog} is missing")
    assert not catalog.exists()


def test_emptied_catalog_is_named_and_the_password_file_is_kept(broker, stored):
    password = (broker.data / "admin-password").read_text()
    os.truncate(broker.data / "catalog.db", 0)
    expect_refusal(broker, "catalog.db")
    assert (broker.data / "admin-password").read_text() == password


def test_newer_catalog_is_refused_by_name(broker, stored):
    catalog = broker.data / "catalog.db"
    with closing(sqlite3.connect(catalog)) as database:
        database.execute("PRAGMA user_version = 99")
    before = catalog.read_bytes()
    expect_refusal(broker, f"{catalog} has format 99")
    assert catalog.read_bytes() == before


@pytest.mark.parametrize("pattern", ["manifest", "*.segment"])
def test_newer_journal_file_is_refused_by_name(broker, stored, pattern):
    file = max((broker.data / "journal").glob(pattern))
    journal.set_format(file, 99)
    expect_refusal(broker, f"{file} has format 99")


def test_folder_in_use_is_refused(broker, stored, new_broker, take_numbers):
    broker.start()
    # Frozen, the first broker cannot be the one that changes a file.
    with broker.frozen():
        expect_refusal(new_broker(data=broker.data), f"{broker.data} is in use")
    assert take_numbers(stored) == EVERYTHING
