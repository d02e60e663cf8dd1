"""Adds a page to a full-text index in SQLite. A request is the page's path below `pages/`."""

import sqlite3
from html.parser import HTMLParser
from pathlib import Path

from loghub.settings import Settings
from loghub.worker import BadRequest, Message, Reply, connect, serve

MAX_BYTES = 1_000_000


class Page(HTMLParser):
    """The words that a reader of the page would see."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.title: list[str] = []
        self.words: list[str] = []
        self._tag = ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._tag = tag

    def handle_endtag(self, tag: str) -> None:
        self._tag = ""

    def handle_data(self, data: str) -> None:
        if self._tag == "title":
            self.title += data.split()
        elif self._tag not in ("script", "style"):
            self.words += data.split()


def find(folder: Path, name: bytes) -> Path:
    """One answer for all failures, so that a caller learns nothing about files elsewhere."""
    try:
        path = (folder / name.decode()).resolve()  # follows ".." and symbolic links
        if path.is_relative_to(folder) and path.is_file():
            return path
    except (OSError, ValueError, RuntimeError):
        pass
    raise BadRequest("there is no such page below the indexer's folder")


def index(folder: Path, database: sqlite3.Connection, request: Message) -> Reply:
    path = find(folder, request.body)
    if path.stat().st_size > MAX_BYTES:
        raise BadRequest(f"the page has more than {MAX_BYTES:,} bytes")
    page = Page(path.read_text("utf-8", errors="replace"))
    name, title = str(path.relative_to(folder)), " ".join(page.title)
    with database:  # a request may come twice, so the page replaces itself
        database.execute("DELETE FROM pages WHERE path = ?", [name])
        database.execute("INSERT INTO pages VALUES (?, ?, ?)", [name, title, " ".join(page.words)])
    return Reply.json({"path": name, "title": title, "words": len(page.words)})


def main() -> None:
    settings = Settings.from_environment()
    folder = (settings.work / "pages").resolve()
    database = sqlite3.connect(settings.work / "index.sqlite")
    database.execute("CREATE VIRTUAL TABLE IF NOT EXISTS pages USING fts5(path, title, text)")
    channel = connect(settings, "indexer")
    serve(channel, "pages.requests", lambda request: index(folder, database, request))


if __name__ == "__main__":
    main()
