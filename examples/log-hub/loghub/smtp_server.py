"""A local SMTP server. It puts all mail in a Maildir, and passes none on."""

import signal

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox

from loghub.settings import HOST, Settings


def main() -> None:
    settings = Settings.from_environment()
    mailbox = Mailbox(settings.work / "mail")
    server = Controller(mailbox, HOST, settings.port("smtp"), server_hostname="localhost")
    server.start()  # type: ignore[no-untyped-call]
    print("ready", flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
