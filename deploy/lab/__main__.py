"""Runs the machines of deploy/cluster in namespaces on this one, until Ctrl-C."""

import argparse
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from .cluster import ADMINISTRATOR, PORTS, S3_BUCKET, S3_USER, Cluster
from .enclosure import become_root, enclose
from .errors import LabError

ROOT = Path(__file__).resolve().parents[2]
HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise LabError(f"cannot listen on port {port} ({error}); try --port-offset") from None


def open_doors(cluster: Cluster, doors: dict[int, socket.socket]) -> subprocess.Popen[bytes]:
    """Those were bound outside. One more HAProxy joins each to its port of the floating address."""
    lines = ["global", "maxconn 1000", "defaults", "timeout connect 5s"]
    lines += ["timeout client 24h", "timeout server 24h"]
    for port, door in doors.items():
        lines += [f"listen {port}", f"bind fd@{door.fileno()}"]
        lines += [f"server floating {cluster.floating}:{port}"]
    file = cluster.folder / "doors.cfg"
    file.write_text("\n".join(lines) + "\n")
    handed = [door.fileno() for door in doors.values()]
    return subprocess.Popen(["haproxy", "-f", file], pass_fds=handed, process_group=0)


def describe(cluster: Cluster, offset: int, own_id: int) -> None:
    for machine in cluster.machines.values():
        print(f"{machine.name:9} {machine.address:12} {', '.join(machine.units)}")
    print(f"\n{'':9} {'Floating':18} From this machine")
    for name, port in PORTS.items():
        print(f"{name:9} {f'{cluster.floating}:{port}':18} {HOST}:{port + offset}")
    url = f"http://{ADMINISTRATOR}:{cluster.password}@{HOST}:{PORTS['http'] + offset}"
    print(f"\nLogin     export WAYBILL_URL={url}")
    print(f"S3        the bucket {S3_BUCKET}, as {S3_USER} with {cluster.passwords['minio']}")
    print(f"Network   sudo nsenter --target {own_id} --net")
    print(f"Logs      {cluster.logs}")
    print("\nThe cluster is ready. Ctrl-C removes it, with all its messages.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev cluster", description=__doc__)
    parser.add_argument("--port-offset", type=int, default=0, help="for the ports on loopback (0)")
    parser.add_argument(
        "--folder", type=Path, default=ROOT / "build/cluster", help="for the disks and the logs"
    )
    args = parser.parse_args()
    become_root()
    doors = {port: listen(port + args.port_offset) for port in PORTS.values()}
    own_id = enclose()
    waybill = Path(os.environ.get("WAYBILL", ROOT / "build/release/waybill"))
    print("Starting the machines", file=sys.stderr)
    with Cluster(waybill, args.folder, args.folder / f"logs-{args.port_offset}") as cluster:
        doorman = open_doors(cluster, doors)
        describe(cluster, args.port_offset, own_id)
        while doorman.poll() is None:
            time.sleep(1)
        raise LabError("the HAProxy for the ports on loopback has ended")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"cluster: {error}")
