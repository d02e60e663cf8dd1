#!/usr/bin/env python3
"""Writes each machine's files to OUT/MACHINE/etc, from a site file and the folders of its roles.

In those files `{{key}}` is a value of `values_for`. A line with `{{ROLE.name}}` or
`{{ROLE.address}}` is written once for each machine of that role, and `peer` is the role's others.
"""

import argparse
import json
import re
import secrets
import sys
import tomllib
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROLES = ("front", "node", "database", "store")
PASSWORDS = ("waybill", "postgres", "replicator", "patroni", "minio")
# As the package has it, since keys go there. Whoever installs it gives it the service's group.
PRIVATE_FOLDER = "etc/waybill"

Machines = dict[str, str]  # addresses, by name


@dataclass(frozen=True)
class Site:
    floating: IPv4Interface
    interface: str
    roles: dict[str, Machines]

    @property
    def machines(self) -> Machines:
        return {name: address for role in self.roles.values() for name, address in role.items()}


def read_site(file: Path) -> Site:
    """A mistake is a ValueError."""
    table = tomllib.loads(file.read_text())
    if odd := table.keys() ^ {"floating", "interface", *ROLES}:
        raise ValueError(f"missing or unknown: {', '.join(sorted(odd))}")
    site = Site(IPv4Interface(table["floating"]), table["interface"], {r: table[r] for r in ROLES})
    for role, machines in site.roles.items():
        if not isinstance(machines, dict) or not (machines or role == "store"):
            raise ValueError(f"[{role}] must name its machines")
        for name, address in machines.items():
            if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
                raise ValueError(f"'{name}' must have only small letters, digits and hyphens")
            if str(IPv4Address(address)) != site.machines[name]:
                raise ValueError(f"'{name}' has two addresses")
    if len({*site.machines.values(), str(site.floating.ip)}) <= len(site.machines):
        raise ValueError("an address is used twice")
    return site


def write(file: Path, text: str, mode: int) -> None:
    file.touch(mode)
    file.chmod(mode)
    file.write_text(text)


def keep_passwords(out: Path) -> dict[str, str]:
    """They are made once, so that a later run changes none."""
    file = out / "passwords.json"
    if not file.exists():
        write(file, json.dumps({name: secrets.token_hex(16) for name in PASSWORDS}), 0o600)
    return dict(json.loads(file.read_text()))


def values_for(site: Site, name: str, passwords: dict[str, str]) -> dict[str, str]:
    databases = site.roles["database"]
    stores = site.roles["store"].values()
    return {
        "name": name,
        "address": site.machines[name],
        "floating": str(site.floating),
        "interface": site.interface,
        "fronts": json.dumps(list(site.roles["front"].values())),
        "databases": ",".join(databases.values()),
        "etcd_members": ",".join(f"{each}=http://{at}:2380" for each, at in databases.items()),
        "minio_volumes": " ".join(f"http://{at}:9000/var/lib/minio/data" for at in stores),
    } | {f"{user}_password": password for user, password in passwords.items()}


def fill(template: str, values: dict[str, str], groups: dict[str, Machines]) -> str:
    lines = []
    for line in template.splitlines(keepends=True):
        if repeated := re.search(r"{{(\w+)\.", line):
            group = repeated[1]
            for name, address in groups[group].items():
                named = line.replace("{{" + group + ".name}}", name)
                lines.append(named.replace("{{" + group + ".address}}", address))
        else:
            lines.append(line)
    return re.sub(r"{{(\w+)}}", lambda key: values[key[1]], "".join(lines))


def render(site: Site, out: Path) -> dict[str, str]:
    """Returns the passwords. A file that has one is for root alone, as systemd reads it."""
    out.mkdir(parents=True, exist_ok=True)
    passwords = keep_passwords(out)
    for role, machines in site.roles.items():
        for name in machines:
            peers = {other: address for other, address in machines.items() if other != name}
            values = values_for(site, name, passwords)
            for source in sorted((HERE / role).rglob("*")):
                target = out / name / source.relative_to(HERE / role)
                if source.is_dir():
                    target.mkdir(parents=True, exist_ok=True)
                    target.chmod(0o750 if target == out / name / PRIVATE_FOLDER else 0o755)
                    continue
                template = source.read_text()
                mode = 0o755 if template.startswith("#!") else 0o644
                text = fill(template, values, site.roles | {"peer": peers})
                write(target, text, 0o600 if "_password}}" in template else mode)
    return passwords


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("site", type=Path, metavar="SITE", help="a copy of site.toml")
    parser.add_argument("out", type=Path, metavar="OUT", help="keep it: it has the passwords")
    args = parser.parse_args()
    try:
        render(read_site(args.site), args.out)
    except (OSError, ValueError) as error:
        sys.exit(f"{args.site}: {error}")


if __name__ == "__main__":
    main()
