"""Finds the benchmark's programs beside the executable under test, and runs them."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WAYBILL = Path(os.environ.get("WAYBILL", ROOT / "build/release/waybill")).absolute()
BUILD = WAYBILL.parent
LOAD = BUILD / "bench/load"
RELAY = BUILD / "bench/relay"


def run_bench(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs what `./dev bench` runs, and checks that it left no data behind."""
    command = [sys.executable, "-m", "bench.runner", *arguments]
    command += ["--build", str(BUILD), "--folder", str(folder)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            output, errors = process.communicate()
        finally:
            process.terminate()  # unlike a kill, this lets it stop its broker
    assert not list(folder.glob("data-*"))
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
