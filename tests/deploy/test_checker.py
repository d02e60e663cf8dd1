"""The fault test's checker notices each kind of violation, and excuses only what was in doubt."""

import io

import pytest

from deploy.faults.checker import REACH_OF_DOUBT, Checker
from deploy.faults.stream import Stream

EVENTS = {
    "s": lambda checker, number: checker.sent(number),
    "c": lambda checker, number: checker.confirmed(number),
    "d": lambda checker, number: checker.delivered(number),
    "f": lambda checker, number: checker.delivered(number, is_flagged=True),
    "a": lambda checker, number: checker.ack_confirmed(number),
}
FAR = " ".join(f"s{n} c{n} d{n}" for n in range(1, REACH_OF_DOUBT + 2))


def judge(history: str, **promises: bool) -> list[str]:
    """A word is a letter of `EVENTS` with a message's number, or a method's name."""
    checker = Checker(**promises)
    for word in history.split():
        if word[1:].isdigit():
            EVENTS[word[0]](checker, int(word[1:]))
        else:
            getattr(checker, word)()
    checker.finish()
    return checker.violations


@pytest.mark.parametrize(
    "history",
    [
        "s0 s1 c0 d0 d1 c1 a0 a1",
        "s0 c0 d0 s1",
        "s0 d0 a0 s0 c0 d0 a0",
        "s0 c0 d0 reconnected f0",
        "s0 c0 d0 fault_began fault_ended f0",
        "s0 c0 fault_began d0 fault_ended f0",
        "s0 d0 s0 c0 reconnected f0 d0",
    ],
)
def test_it_accepts(history):
    assert judge(history, flags_repeats=True) == []


@pytest.mark.parametrize(
    ("history", "words"),
    [
        ("s0 c0 s1 c1 d1", "lost: 1 that were confirmed, from 0 on"),
        ("s0 c0 fault_began reconnected fault_ended", "lost"),
        ("s0 c0 d0 d1", "invented: 1"),
        ("s0 s1 c0 c1 fault_began d1 reconnected d0", "reordered: 0 first came after 1"),
        ("s0 c0 d0 f0", "no fault and no reconnect"),
        ("s0 c0 fault_began fault_ended d0 f0", "no fault and no reconnect"),
        ("s0 c0 d0 reconnected f0 f0", "no fault and no reconnect"),
        ("s0 s0 c0 d0 d0 d0", "no fault and no reconnect"),
        ("s0 c0 d0 a0 fault_began reconnected f0", "its ack was confirmed"),
        ("s0 c0 d0 fault_began d0", "not flagged"),
        pytest.param(f"s0 c0 d0 {FAR} fault_began f0", "later ones had come", id="old"),
    ],
)
def test_it_notices(history, words):
    (violation,) = judge(history, flags_repeats=True)
    assert words in violation


def test_a_resend_is_no_excuse_where_duplicates_are_filtered():
    (violation,) = judge("s0 d0 a0 s0 c0 d0", filters_resends=True)
    assert violation.startswith("repeated: 0")


def test_a_changed_or_foreign_body_is_an_invention():
    stream, other = (Stream(name, Checker(), io.StringIO()) for name in ("one", "other"))
    assert next(stream.due()) == 0
    for body in (stream.body(0) + b"x", other.body(0), stream.body(1), b"", stream.body(0)):
        stream.deliver(body)
    assert [found.split(":")[0] for found in stream.checker.violations] == ["invented"] * 4
    assert stream.checker.newest == 0
