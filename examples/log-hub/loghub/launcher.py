"""What this example's start shares with the demo's: the flags, the definitions and env.sh."""

import argparse
import os
import shlex
import subprocess
from pathlib import Path


def new_parser(name: str, description: str, flag: str, folder: Path) -> argparse.ArgumentParser:
    """`flag` names a folder other than that one."""
    parser = argparse.ArgumentParser(name, description=description)
    parser.add_argument("--port-offset", type=int, default=0, help="is added to every port")
    parser.add_argument(
        flag, type=Path, default=folder, help="the folder for all that it writes (%(default)s)"
    )
    return parser


def login_at(url: str) -> dict[str, str]:
    """The environment of a `waybill` command. A token for another broker would outrank the URL."""
    return {"WAYBILL_URL": url, "WAYBILL_TOKEN": ""}


def apply_definitions(waybill: Path, file: Path, variables: dict[str, str]) -> None:
    """The variables are a login, and a value for each ${NAME} of the file."""
    command = [str(waybill), "apply", str(file)]
    done = subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    if done.returncode != 0:
        raise SystemExit(f"could not apply {file}")


def write_env_sh(folder: Path, variables: dict[str, str], **commands: Path) -> None:
    """For the user's own shell."""
    lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    lines += [f'{name}() {{ {shlex.quote(str(path))} "$@"; }}' for name, path in commands.items()]
    (folder / "env.sh").write_text("\n".join(lines) + "\n")
