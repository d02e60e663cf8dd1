"""Runs clang-tidy on C++ files, skipping those whose inputs have passed before.

The files of a target that is compiled in batches are checked as one. That is four times as fast,
and finds a name that two of them define before a new file puts them into the same batch.

A pass is remembered under a hash of the file, the project headers it includes, its flags and the
configuration. Paths are hashed relative to the repository, so all clones share the cache.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# From version 22 on it leaves system headers alone, which makes it three times as fast.
TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "waybill" / "tidy"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


class Unit(NamedTuple):
    source: Path
    flags: tuple[str, ...]


def meaningful_flags(command: str) -> list[str]:
    """The flags that decide what the code means. Clang does not know all of g++'s others."""
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word in ("-I", "-isystem", "-iquote"):
            flags.append(word + next(words))
        elif word.startswith(("-I", "-D", "-U", "-std=", "-m", "-pthread")):
            flags.append(word)
    return flags


def read_database(path: Path) -> dict[Path, Unit]:
    """For each file that is built, what to check."""
    database = {}
    wholes: dict[Path, set[Path]] = {}
    for entry in json.loads(path.read_text()):
        file, flags = Path(entry["file"]).resolve(), tuple(meaningful_flags(entry["command"]))
        if file.parent.name != "Unity":
            database[file] = Unit(file, flags)
            continue
        whole = file.with_name("whole.cpp")
        members = direct_includes(file, ())
        wholes.setdefault(whole, set()).update(members)
        database |= dict.fromkeys(members, Unit(whole, flags))
    for whole, members in wholes.items():
        whole.write_text("".join(f'#include "{each}"  // NOLINT\n' for each in sorted(members)))
    return database


def unit_of(source: Path, database: dict[Path, Unit]) -> Unit:
    """A file that only another preset builds borrows the flags of its nearest neighbour."""
    if source in database:
        return database[source]
    nearest = max(sorted(database), key=lambda path: len(os.path.commonpath([path, source])))
    return Unit(source, database[nearest].flags)


@functools.cache
def direct_includes(path: Path, folders: tuple[Path, ...]) -> set[Path]:
    names = [name.decode() for name in INCLUDE.findall(path.read_bytes())]
    candidates = (folder / name for name in names for folder in (path.parent, *folders))
    return {candidate.resolve() for candidate in candidates if candidate.is_file()}


def inputs_of(source: Path, flags: tuple[str, ...]) -> set[Path]:
    """The file, every project header it might include, and the configuration that applies."""
    matches = (re.fullmatch(r"(?:-I|-iquote|-isystem)(.+)", flag) for flag in flags)
    searched = (Path(match[1]).resolve() for match in matches if match)
    folders = tuple(folder for folder in searched if folder.is_relative_to(ROOT))
    found = {source}
    unread = [source]
    while unread:
        new = direct_includes(unread.pop(), folders) - found
        found |= new
        unread += new
    configurations = {folder / ".clang-tidy" for path in found for folder in path.parents}
    return found | {path for path in configurations if path.is_relative_to(ROOT) and path.is_file()}


def cache_entry(source: Path, flags: tuple[str, ...], version: str) -> Path:
    parts = [version, *flags]
    for path in sorted(inputs_of(source, flags)):
        content = path.read_bytes().replace(bytes(ROOT), b"")
        parts += [str(path), hashlib.sha256(content).hexdigest()]
    text = "\n".join(parts).replace(str(ROOT), "")
    return CACHE / hashlib.sha256(text.encode()).hexdigest()


def check(source: Path, flags: tuple[str, ...], version: str) -> bool:
    entry = cache_entry(source, flags, version)
    if entry.exists():
        return True
    command = [TIDY, "--quiet", str(source), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, end="", flush=True)
        return False
    # A file that was edited during the check has not passed in either form.
    if entry == cache_entry(source, flags, version):
        entry.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    database = read_database(args.database)
    version = subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]
    CACHE.mkdir(parents=True, exist_ok=True)
    units = sorted({unit_of(source.resolve(), database) for source in args.sources})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: check(unit.source, unit.flags, version), units))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
