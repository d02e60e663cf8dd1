"""What systemd would run for a unit, so that the lab has no command lines of its own."""

import pwd
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "package"
UNIT_FOLDERS = ("etc/systemd/system", "lib/systemd/system")


@dataclass(frozen=True)
class Unit:
    command: list[str]
    environment: dict[str, str]
    user: pwd.struct_passwd
    state_folder: str  # below /var/lib, or empty


def find_user(name: str) -> pwd.struct_passwd:
    """The lab adds no user to the machine."""
    try:
        return pwd.getpwnam(name)
    except KeyError:
        return pwd.getpwnam("nobody")


def assignments(text: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in shlex.split(text, comments=True))


def read_unit(root: Path, name: str) -> Unit:
    """`root` is the machine's file system."""
    folders = [PACKAGE, *(root / folder for folder in UNIT_FOLDERS)]
    files = [folder / f"{name}.service" for folder in folders]
    additions = sorted((root / UNIT_FOLDERS[0]).glob(f"{name}.service.d/*.conf"))
    text = "\n".join(file.read_text() for file in [next(filter(Path.exists, files)), *additions])
    settings = re.findall(r"^(\w+)=(.*)$", text.replace("%p", name), re.MULTILINE)
    last = dict(settings)
    user = find_user(last.get("User", "root"))
    environment = {"HOME": user.pw_dir}
    for key, value in settings:
        if key == "Environment":
            environment |= assignments(value)
    for key, value in settings:
        if key == "EnvironmentFile" and (file := root / value.lstrip("-/")).exists():
            environment |= assignments(file.read_text())
    # The shell splits words and expands variables as systemd would.
    script = [value for key, value in settings if key == "ExecStartPre"]
    script.append(f"exec {last['ExecStart']}")
    command = ["sh", "-ec", "\n".join(script)]
    return Unit(command, environment, user, last.get("StateDirectory", ""))
