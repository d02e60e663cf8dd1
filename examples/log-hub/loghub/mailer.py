"""Mails each message to the postmaster. While the SMTP server is down, the broker retries."""

import json
import smtplib
from email.charset import QP, Charset
from email.header import Header
from email.mime.nonmultipart import MIMENonMultipart
from email.utils import formatdate, make_msgid

from loghub.settings import HOST, Settings
from loghub.worker import Message, connect, consume

SENDER = "log-hub@localhost"
RECIPIENT = "postmaster@localhost"
MAX_SUBJECT = 150


def text_of(message: Message) -> str:
    """The text of a syslog line, or else the whole body."""
    try:
        return str(json.loads(message.body)["text"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return message.body.decode(errors="replace")


def subject_header(text: str) -> Header:
    """A line break would start another header, and a mail reader would decode "=?...?="."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[:MAX_SUBJECT])
    return Header(line, "utf-8" if "=?" in line else None, header_name="Subject")


def compose(message: Message) -> MIMENonMultipart:
    text = text_of(message)
    mail = MIMENonMultipart("text", "plain")
    mail["From"] = SENDER
    mail["To"] = RECIPIENT
    mail["Date"] = formatdate(localtime=True)
    mail["Message-ID"] = make_msgid(domain="localhost")
    mail["Subject"] = subject_header(f"[{message.key}] {text}")
    charset = Charset("utf-8")
    charset.body_encoding = QP  # stays readable with cat
    body = f"{text}\n\nKey: {message.key}\nId: {message.id}\n"
    mail.set_payload(body.encode(errors="replace").decode(), charset)
    return mail


def main() -> None:
    settings = Settings.from_environment()

    def send(message: Message) -> None:
        with smtplib.SMTP(HOST, settings.port("smtp"), "localhost", timeout=10) as server:
            server.send_message(compose(message), SENDER, [RECIPIENT])

    consume(connect(settings, "mailer"), ["mail.outbox"], send)


if __name__ == "__main__":
    main()
