"""A stand-in for Telegram's Bot API, which refuses what the real one is documented to refuse.

telegram = Telegram()
anna = telegram.person(101)
anna.say("/status").press("Shops").text
"""

import email
import email.policy
import hashlib
import hmac
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field
from html import unescape
from typing import Any
from urllib.parse import urlencode

from harness.endpoint import Call, Endpoint, Reply
from harness.host import Json
from harness.waiting import wait_until

TOKEN = "7000001:AAstand-in_token"
_TAGS = {"b", "i", "u", "s", "a", "code", "pre", "blockquote"}
_MARKUP = re.compile(r"<(/?)([a-z]+)[^<>]*>|&(?:lt|gt|amp|quot|#\d+);|[<>&]")


class RefusalError(Exception):
    def __init__(self, status: int, description: str, **parameters: Any) -> None:
        self.answer = {"ok": False, "error_code": status, "description": description}
        self.answer |= {"parameters": parameters} if parameters else {}


def _require(holds: Any, complaint: str) -> None:
    if not holds:
        raise RefusalError(400, f"Bad Request: {complaint}")


def _shown(html: str) -> str:
    open_tags: list[str] = []
    for found in _MARKUP.finditer(html):
        _require(len(found[0]) > 1, f"can't parse entities: a bare {found[0]}")
        if found[2] and found[1]:
            _require(open_tags and open_tags.pop() == found[2], "can't parse entities: end tag")
        elif found[2]:
            _require(found[2] in _TAGS, "can't parse entities: Unsupported start tag")
            open_tags.append(found[2])
    _require(not open_tags, "can't parse entities: Can't find end tag")
    return unescape(re.sub(r"<[^>]*>", "", html)).strip()


def _fields_of(call: Call) -> Json:
    kind = call.headers["Content-Type"]
    if kind == "application/json":
        return json.loads(call.body.decode())
    whole = f"Content-Type: {kind}\r\n\r\n".encode() + call.body
    fields: Json = {}
    for part in email.message_from_bytes(whole, policy=email.policy.HTTP).iter_parts():
        name, data = part.get_param("name", header="Content-Disposition"), part.get_payload(None, 1)
        fields[name] = data if part.get_filename() else data.decode()
    return fields | {name: json.loads(fields[name]) for name in ("chat_id", "reply_markup")}


@dataclass
class Message:
    """One that the bot has sent, or one state of it."""

    chat: "Person"
    id: int
    text: str
    fields: Json = field(repr=False)

    @property
    def buttons(self) -> list[Json]:
        return [each for row in self.fields["reply_markup"]["inline_keyboard"] for each in row]

    def button(self, label: str) -> Json:
        found = [each for each in self.buttons if label in each["text"]]
        assert found, f"no '{label}' among {[each['text'] for each in self.buttons]}: {self.text}"
        return found[0]

    def press(self, label: str) -> "Message":
        data = self.button(label)["callback_data"]
        return self.chat.answer_to(lambda: self.chat.send_press(data, self.id))


class Person:
    """Also a group, if its id is negative."""

    def __init__(self, telegram: "Telegram", id: int, language: str) -> None:
        self.id = id
        self.user = {"id": id, "is_bot": False, "first_name": "Анна", "language_code": language}
        self.chat = {"id": id, "type": "private" if id > 0 else "supergroup"}
        self.messages: list[Message] = []  # an edit is added too
        self.notices: list[str] = []  # the answers to its presses
        self.has_blocked = False
        self._telegram = telegram

    def send(self, text: str, chat: "Person | None" = None) -> None:
        message = {"from": self.user, "chat": (chat or self).chat, "text": text}
        self._telegram.add_update(message=message | {"message_id": next(self._telegram.ids)})

    def send_press(self, data: str, message: int = 0) -> None:
        query = {"id": f"{self.id} {next(self._telegram.ids)}", "from": self.user, "data": data}
        self._telegram.add_update(
            callback_query=query | {"message": {"message_id": message, "chat": self.chat}}
        )

    def say(self, text: str) -> Message:
        return self.answer_to(lambda: self.send(text))

    def answer_to(self, deed: Any) -> Message:
        count = len(self.messages)
        deed()
        return self.wait_for(count + 1)[count]

    def wait_for(self, count: int) -> list[Message]:
        wait_until(
            lambda: len(self.messages) >= count or self._telegram.faults, "the bot's message"
        )
        assert not self._telegram.faults
        return list(self.messages)

    def init_data(self, token: str = TOKEN, age_s: int = 0) -> str:
        """What a Mini App is given."""
        user = json.dumps(self.user | {"last_name": "A+B &c"}, ensure_ascii=False)
        fields = {"user": user, "auth_date": int(time.time()) - age_s, "signature": "c2ln"}
        lines = "\n".join(f"{name}={value}" for name, value in sorted(fields.items()))
        key = hmac.digest(b"WebAppData", token.encode(), hashlib.sha256)
        return urlencode(fields | {"hash": hmac.digest(key, lines.encode(), "sha256").hex()})


class Telegram:
    """`faults` has each request that was malformed. `refusals` are given first, by method."""

    def __init__(self) -> None:
        self.ids = itertools.count(1)
        self.faults: list[str] = []
        self.refusals: dict[str, list[RefusalError]] = {}
        self.requests: list[tuple[str, Json, float]] = []
        self._people: dict[int, Person] = {}
        self._updates: list[Json] = []
        self._poll: object = None
        self._changed = threading.Condition()
        self.server = Endpoint(self._answer).start()
        self.url = self.server.url.removesuffix("/messages")

    def bot(self, *users: Json, **fields: Any) -> Json:
        """A definition that calls this stand-in."""
        return {"name": "duty", "token": TOKEN, "api_url": self.url, "users": list(users)} | fields

    def person(self, id: int, language: str = "en") -> Person:
        return self._people.setdefault(id, Person(self, id, language))

    def add_update(self, **content: Json) -> None:
        with self._changed:
            self._updates.append({"update_id": next(self.ids)} | content)
            self._changed.notify_all()

    def interrupt_poll(self) -> None:
        """As another program does that polls with the same token."""
        with self._changed:
            self._poll = None
            self._changed.notify_all()

    def close(self) -> None:
        self.server.answer = lambda call: 502
        self.interrupt_poll()
        self.server.close()
        assert self.faults == []

    def _answer(self, call: Call) -> Reply:
        _, bot, method = call.target.split("/")
        try:
            if bot != f"bot{TOKEN}":
                raise RefusalError(401, "Unauthorized")
            fields = _fields_of(call)
            self.requests.append((method, fields, time.monotonic()))
            if self.refusals.get(method):
                raise self.refusals[method].pop(0)
            result = getattr(self, "_" + re.sub("([A-Z])", r"_\1", method).lower())(fields)
        except RefusalError as refusal:
            status, words = refusal.answer["error_code"], refusal.answer["description"]
            if status == 400 and not re.search("not modified|not found", words):
                self.faults.append(f"{method}: {words}")
            return Reply(status, json.dumps(refusal.answer))
        return Reply(200, json.dumps({"ok": True, "result": result}))

    def _get_updates(self, fields: Json) -> list[Json]:
        with self._changed:
            offset = fields.get("offset", 0)
            self._updates = [each for each in self._updates if each["update_id"] >= offset]
            self._poll = own = object()
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._updates or self._poll is not own, fields.get("timeout", 0)
            )
            if self._poll is not own:
                raise RefusalError(409, "Conflict: terminated by other getUpdates request")
            return self._updates[: fields.get("limit", 100)]

    def _post(self, fields: Json, key: str, longest: int, id: int | None = None) -> Json:
        chat = self._people.get(fields["chat_id"])
        _require(chat, "chat not found")
        assert chat
        if chat.has_blocked:
            raise RefusalError(403, "Forbidden: bot was blocked by the user")
        text = _shown(fields[key]) if fields.get("parse_mode") == "HTML" else fields[key]
        _require(text or key == "caption", "message text is empty")
        _require(len(text.encode("utf-16-le")) <= 2 * longest, f"{key} is too long")
        message = Message(chat, id or next(self.ids), text, fields)
        _require(len(message.buttons) <= 100, "reply markup is too long")
        for button in message.buttons:
            _require(button["text"], "a button has no text")
            if "web_app" in button:
                _require(chat.id > 0, "BUTTON_TYPE_INVALID")
                _require(button["web_app"]["url"].startswith("https://"), "only HTTPS is allowed")
            else:
                _require(1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
        if id:
            earlier = [each for each in chat.messages if each.id == id]
            _require(earlier, "message to edit not found")
            _require("photo" not in earlier[-1].fields, "there is no text in the message to edit")
            is_same = (earlier[-1].text, earlier[-1].buttons) == (text, message.buttons)
            _require(not is_same, "message is not modified")
        chat.messages.append(message)
        return {"message_id": message.id, "chat": chat.chat}

    def _send_message(self, fields: Json) -> Json:
        return self._post(fields, "text", 4096)

    def _edit_message_text(self, fields: Json) -> Json:
        return self._post(fields, "text", 4096, fields["message_id"] or -1)

    def _send_photo(self, fields: Json) -> Json:
        _require(fields["photo"].startswith(b"\x89PNG\r\n\x1a\n"), "IMAGE_PROCESS_FAILED")
        _require(len(fields["photo"]) <= 10_000_000, "the photo is too big")
        return self._post(fields, "caption", 1024)

    def _answer_callback_query(self, fields: Json) -> bool:
        _require(len(fields.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
        person = self._people[int(fields["callback_query_id"].split()[0])]
        person.notices.append(fields.get("text", ""))
        return True

    def _set_my_commands(self, fields: Json) -> bool:
        for each in fields["commands"]:
            _require(re.fullmatch("[a-z0-9_]{1,32}", each["command"]), "BOT_COMMAND_INVALID")
            _require(1 <= len(each["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
        return True
