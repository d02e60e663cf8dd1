"""Running what the docs show."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.waiting import PATIENCE_S

ROOT = Path(__file__).resolve().parents[3]
END = "--- the end of a command ---"


def blocks_in(text: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def commands_in(text: str) -> Iterator[tuple[str, str]]:
    """Each command of its console blocks, with the output below it."""
    for block in blocks_in(text, "console"):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, output = re.fullmatch(r"(?s)([^\n]*(?:\n> [^\n]*)*)\n(.*)", entry).groups()
            yield command.replace("\n> ", "\n"), output


def follow(steps: list[tuple[str, str]], folder: Path, wrapper: Sequence[str] = ()) -> None:
    """In one shell. Fails unless each prints what is shown, where `…` stands for anything."""
    script = "".join(f"{command}\necho {END}\n" for command, _ in steps)
    result = subprocess.run(
        [*wrapper, "bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    for (command, shown), output in zip(steps, result.stdout.split(f"{END}\n")[:-1], strict=True):
        pattern = ".+".join(map(re.escape, shown.rstrip().split("…")))
        assert re.fullmatch(pattern, output.rstrip()), f"$ {command}\n{output}"
