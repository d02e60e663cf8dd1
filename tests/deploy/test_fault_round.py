"""The machines of deploy/cluster keep every promise through one fault of each kind."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
KINDS = 6
SEED = 1


def ends_of_logs(folder: Path) -> str:
    logs = sorted(folder.glob("*/node-*.log"))
    return "".join(f"\n--- {log.name}\n{log.read_text(errors='replace')[-4000:]}" for log in logs)


@pytest.mark.timeout(400)
def test_no_message_is_lost_invented_reordered_or_repeated_without_cause(tmp_path):
    command = [sys.executable, "-m", "deploy.faults", str(KINDS), str(SEED), "--folder", tmp_path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            output = process.communicate()[0]
        finally:
            process.terminate()
    assert process.returncode == 0, output + ends_of_logs(tmp_path)
    assert output.splitlines()[-2].count(": 1") == KINDS, output
    assert [each.name for each in tmp_path.iterdir()] == [f"logs-{SEED}"]
