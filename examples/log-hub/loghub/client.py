"""The `hub` command: sends things to a running log hub."""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

from pika.exceptions import AMQPError

from loghub.senders import LEVELS, Refused, call, send_log, send_push
from loghub.settings import EXAMPLE, Settings


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("hub", description="Sends things to a running log hub.")
    commands = parser.add_subparsers(dest="command", required=True)
    log = commands.add_parser("log", help="send a line to syslog-ng, and print its id")
    log.add_argument("host", help="such as machineB.r6d.eu")
    log.add_argument("service", help="such as mail")
    log.add_argument("text")
    log.add_argument("--level", choices=LEVELS, default="info")
    push = commands.add_parser("push", help="post a signed GitHub webhook, and print its id")
    push.add_argument("file", type=Path, nargs="?", default=EXAMPLE / "samples/push.json")
    resize = commands.add_parser("resize", help="have an image shrunk")
    resize.add_argument("file", type=Path)
    resize.add_argument("size", help="the longer side, in pixels")
    resize.add_argument("output", type=Path, help="a PNG file to write")
    zone = commands.add_parser("zone", help="have a DNS zone file checked")
    zone.add_argument("origin", help="such as r6d.eu")
    zone.add_argument("file", type=Path)
    index = commands.add_parser("index", help="have a page indexed")
    index.add_argument("page", help="a path below pages/ in the work folder")
    search = commands.add_parser("search", help="look in the index")
    search.add_argument("query")
    return parser.parse_args()


def run(settings: Settings, args: argparse.Namespace) -> None:
    match args.command:
        case "log":
            print(send_log(settings, args.host, args.service, args.level, args.text))
        case "push":
            print(send_push(settings, args.file.read_bytes()))
        case "resize":
            image = call(settings, "images", "srv_resize", args.file.read_bytes(), size=args.size)
            args.output.write_bytes(image)
            print(f"wrote {args.output}")
        case "zone":
            zone = args.file.read_bytes()
            print(call(settings, "dns", "srv_zone", zone, origin=args.origin).decode())
        case "index":
            print(call(settings, "pages", "srv_index", args.page.encode()).decode())
        case "search":
            with closing(sqlite3.connect(settings.work / "index.sqlite")) as database:
                query = "SELECT path, title FROM pages(?) ORDER BY rank"
                for path, title in database.execute(query, [args.query]):
                    print(f"{path}: {title}")


def main() -> None:
    args = parse_arguments()
    try:
        run(Settings.from_environment(), args)
    except (Refused, OSError, sqlite3.Error) as error:
        raise SystemExit(f"hub: {error}") from None
    except AMQPError as error:
        raise SystemExit(f"hub: the broker refused, or is not running: {error!r}") from None


if __name__ == "__main__":
    main()
