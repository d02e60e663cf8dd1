"""The comparison and the long scenarios, at a tiny scale, on the real executable."""

import json
import shlex
from pathlib import Path

import pytest
from bench_programs import RELAY, WAYBILL, run_bench

from bench.runner import lineup
from bench.runner.scenarios.scenario import show_lookups

BRIEFLY = ("--duration", "0.5", "--warmup", "0")


def saved_results(folder: Path) -> list[dict]:
    (path,) = folder.glob("*.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


def forgetful_waybill() -> str:
    """A --broker that gets a new, empty folder at every start."""
    offset = lineup.free_offset()
    script = f'exec "$0" serve --dev --data "$(mktemp -d -p "$1")" --port-offset {offset}'
    command = shlex.join(["sh", "-c", script, str(WAYBILL), "{data}"])
    return f"forgetful=amqp:{5672 + offset}:{command}"


def test_compares_waybill_with_the_relay(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "transient-16", "durable-1k", "--peers", "relay", *BRIEFLY)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("| workload | measure | waybill | relay |")
    assert done.stdout.count("×") == 2
    assert [result["delivered"] > 0 for result in saved_results(tmp_path)] == [True] * 4


def test_waybill_can_be_compared_with_its_trace_log_on(tmp_path: Path) -> None:
    arguments = ("durable-1k", "--trace-log", "--peers", "relay", "--extra", "--count 20000")
    done = run_bench(tmp_path, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "waybill ran with its JSON trace log on" in done.stdout
    ours, relayed = saved_results(tmp_path)
    assert ours["log_lines"] > 0
    assert "log_lines" not in relayed


def test_a_workload_runs_over_tls(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "large-1m", "--tls", "--peers=none", "--duration=0.2", "--warmup=0")
    assert done.returncode == 0, done.stderr
    assert [result["ok"] for result in saved_results(tmp_path)] == [True]


def test_every_feature_is_timed(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "features", "--peers=none", "--count=100")
    assert done.returncode == 0, done.stderr
    assert "| headers_exchange | " in done.stdout and "| http_definitions | " in done.stdout


def test_every_connector_is_timed(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "connectors", "--count=100")
    assert done.returncode == 0, done.stderr
    assert "| folder_source | 1,000 | " in done.stdout and "| mail_recipient | " in done.stdout


def test_every_command_is_timed(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "commands", "--count=100")
    assert done.returncode == 0, done.stderr
    assert "| consume | 1,000 | " in done.stdout and "| routes | " in done.stdout


def test_a_trace_log_that_cannot_be_written_gives_no_figure(tmp_path: Path) -> None:
    offset = lineup.free_offset()
    # A folder has the log's name, so the log cannot be opened.
    script = f'mkdir "$1/trace.jsonl"; exec "$0" serve --dev --port-offset {offset} --data "$@"'
    command = shlex.join(["sh", "-c", script, str(WAYBILL), "{data}"])
    arguments = ("durable-1k", "--trace-log", "--peers", "none", "--extra", "--count 1000")
    done = run_bench(tmp_path, *arguments, "--broker", f"waybill=amqp:{5672 + offset}:{command}")
    assert done.returncode == 1
    assert "error in the trace log: cannot open" in done.stdout


def test_a_figure_is_shown_beside_its_target(capsys: pytest.CaptureFixture[str]) -> None:
    show_lookups("ids", [0.001, 0.003, 0.02])
    assert capsys.readouterr().out.splitlines() == [
        "ids, median: 3 ms (target: under 20, met)",
        "ids, worst: 20 ms (target: under 20, MISSED)",
    ]


def test_parked_fails_when_nothing_was_parked(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "parked", "--count", "10", "--extra=--mode=publish")
    assert done.returncode == 1
    assert "parked-0 has 10 messages, not 0" in done.stderr


def test_a_backlog_is_filled_restarted_and_drained(tmp_path: Path) -> None:
    done = run_bench(tmp_path, "backlog", "--peers", "none", "--extra", "--count 5000")
    assert done.returncode == 0, done.stderr
    fill, killed, stopped, drain = saved_results(tmp_path)
    assert fill["confirmed"] == killed["queued"] == stopped["queued"] == drain["delivered"] == 5000


def test_a_run_that_does_not_verify_fails_the_command(tmp_path: Path) -> None:
    port = 5790 + lineup.free_offset()
    relay = f"waybill=relay:{port}:" + shlex.join([str(RELAY), str(port), "{data}/log"])
    # The relay stores nothing, so a drain finds nothing.
    drain = "--mode consume --count 10 --patience 0.2"
    done = run_bench(tmp_path, "sync-1", "--peers", "none", "--broker", relay, "--extra", drain)
    assert done.returncode == 1
    assert "did not verify**: lost 10" in done.stdout


def test_a_broker_that_does_not_start_is_named(tmp_path: Path) -> None:
    broken = f"broken=amqp:{5672 + lineup.free_offset()}:false"
    done = run_bench(tmp_path, "soak", "--broker", broken)
    assert done.returncode == 1
    assert "broken did not start" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "figure"),
    [
        ("soak --count 4000 --rate 8000", "messages: 4,000"),
        ("big-backlog --count 5000 --watch 0.1", "queued: 5,000 messages"),
        ("selector --count 5000 --watch 0.1", "finding one message behind 5,000"),
        ("idle-queues --count 100 --settle 0", "queues: 100"),
        ("sparse --mib 6 --every 2 --settle 0", "kept: 3 messages"),
        ("crash --rounds 5 --longest 0.2", "round 5:"),
        ("journeys --count 3000 --queues 10 --lookups 5", "bytes (target: under 150,"),
        ("duplicates --count 5000 --ids 3000 --resend 1000", "one trace entry: 4,999"),
        ("retries --count 3000", "after the restart: 3,000 messages"),
        ("parked --count 3000 --lookups 5", "intact and in order: 3,000 messages"),
    ],
    ids=lambda text: text.split()[0],
)
def test_waybill_passes_a_small_scenario(tmp_path: Path, arguments: str, figure: str) -> None:
    done = run_bench(tmp_path, *arguments.split())
    assert done.returncode == 0, done.stdout + done.stderr
    assert figure in done.stdout


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ("big-backlog --count 100", "NOT_FOUND"),
        ("idle-queues --count 2 --settle 0", "NOT_FOUND"),
        ("sparse --mib 1 --every 1 --settle 0", "NOT_FOUND"),
        ("crash --rounds 1 --extra=--patience=3", "after crash 1: lost"),
        ("journeys --count 20 --queues 2 --lookups 1", "gave 404"),
        ("duplicates --count 10 --ids 10", "after the resend, filtered-0 has 10 messages, not 0"),
        ("retries --count 10", "retried-0 gave 404"),
    ],
    ids=lambda text: text.split()[0],
)
def test_a_scenario_catches_a_broker_that_forgets(
    tmp_path: Path, arguments: str, fault: str
) -> None:
    done = run_bench(tmp_path, *arguments.split(), "--broker", forgetful_waybill())
    assert done.returncode == 1
    assert fault in done.stderr
