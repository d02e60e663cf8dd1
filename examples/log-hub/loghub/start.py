"""Sets up the work folder, and runs the broker and everything around it. `run` calls this."""

import os
import re
import secrets
import shlex
import shutil
import sys
from pathlib import Path

from loghub.launcher import apply_definitions, login_at, new_parser, write_env_sh
from loghub.settings import EXAMPLE, HOST, Settings
from loghub.supervisor import Program, Supervisor, supervising

DEFINITIONS = EXAMPLE / "definitions.yaml"
WELCOME = """
The log hub is running. Open the live page:

  {page}

Then, in another terminal:

  source {env}
  hub log machineB.r6d.eu mail 'The queue is full' --level warning
  hub push
  hub resize "$HUB_EXAMPLE/screenshot.png" 200 small.png
  hub zone r6d.eu "$HUB_EXAMPLE/samples/r6d.eu.zone"
  hub index welcome.html
  tail "$HUB_WORK"/archive/*.jsonl "$HUB_WORK"/mail/new/*
  waybill list queues
  waybill trace ID    # one that `hub log` or `hub push` printed

Ctrl-C stops everything."""


def parse_arguments() -> Settings:
    parser = new_parser("run", "Runs the whole log hub until Ctrl-C.", "--work", EXAMPLE / "data")
    args = parser.parse_args()
    return Settings(args.work.resolve(), args.port_offset)


def make_passwords(settings: Settings) -> dict[str, str]:
    """Each ${NAME_PASSWORD} of the definitions is made up once, and kept in passwords/name."""
    folder = settings.work / "passwords"
    folder.mkdir(exist_ok=True)
    variables = {}
    for name in re.findall(r"\$\{(\w+)_PASSWORD\}", DEFINITIONS.read_text()):
        if not (folder / name.lower()).exists():
            (folder / name.lower()).write_text(secrets.token_hex(16) + "\n")
        variables[f"{name}_PASSWORD"] = settings.password(name.lower())
    return variables


def broker(settings: Settings, waybill: Path) -> Program:
    # The page comes from another port, and Waybill opens a WebSocket only to sites that it knows.
    origin = f"http://{HOST}:{settings.port('page')}"
    (settings.work / "waybill.toml").write_text(f'[http]\nallowed_origins = ["{origin}"]\n')
    command = [str(waybill), "serve", "--data", "broker", "--config", "waybill.toml"]
    return Program("waybill", [*command, "--port-offset", str(settings.port_offset)], " is ready")


def set_up_broker(settings: Settings, waybill: Path) -> None:
    password = (settings.work / "broker/admin-password").read_text().strip()
    login = login_at(f"http://admin:{password}@{HOST}:{settings.port('http')}")
    apply_definitions(waybill, DEFINITIONS, login | make_passwords(settings))
    variables = settings.to_environment() | login | {"HUB_EXAMPLE": str(EXAMPLE)}
    write_env_sh(settings.work, variables, waybill=waybill, hub=EXAMPLE / "hub")


def syslog_ng(settings: Settings) -> Program:
    """A syslog-ng that shares no file with one that the machine may have."""
    root = Path(os.environ["SYSLOG_NG_ROOT"])
    libraries = root / "usr/lib/syslog-ng"
    folder = settings.work / "syslog-ng"
    folder.mkdir(exist_ok=True)
    command = [str(root / "usr/sbin/syslog-ng"), "--foreground", "--stderr", "--no-caps"]
    command += ["--module-path", str(next(libraries.glob("[0-9]*")))]
    command += ["--cfgfile", str(shutil.copy(EXAMPLE / "syslog-ng.conf", folder))]
    command += ["--persist-file", str(folder / "persist"), "--pidfile", str(folder / "pid")]
    command += ["--control", "./syslog-ng/control"]  # a socket's path has to be short
    environment = {
        "LD_LIBRARY_PATH": str(libraries),
        "SYSLOG_PORT": str(settings.port("syslog")),
        "AMQP_PORT": str(settings.port("amqp")),
        "SYSLOG_PASSWORD": settings.password("syslog"),
    }
    return Program("syslog-ng", command, "syslog-ng starting up", environment)


def start_all(settings: Settings, supervisor: Supervisor) -> None:
    def python(name: str, *arguments: str, ready_text: str = "ready\n") -> Program:
        command = [sys.executable, "-P", "-u", "-m", *arguments]
        return Program(name, command, ready_text, settings.to_environment())

    waybill = Path(os.environ["WAYBILL"]).resolve()
    supervisor.start(broker(settings, waybill))
    set_up_broker(settings, waybill)
    if not (settings.work / "pages").exists():
        shutil.copytree(EXAMPLE / "samples/pages", settings.work / "pages")
    page = [str(settings.port("page")), "--bind", HOST, "--directory", str(EXAMPLE / "page")]
    supervisor.start(
        python("page", "http.server", *page, ready_text="Serving HTTP"),
        python("smtp-server", "loghub.smtp_server"),
        python("archiver-1", "loghub.archiver", "archiver-1"),
        python("archiver-2", "loghub.archiver", "archiver-2"),
        python("mailer", "loghub.mailer"),
        python("resizer", "loghub.resizer"),
        python("checker", "loghub.checker"),
        python("indexer", "loghub.indexer"),
        python("sensor", "loghub.sensor"),
        syslog_ng(settings),
    )


def welcome(settings: Settings) -> str:
    # A browser keeps what follows the # to itself, so the page's server never sees the password.
    login = f"port={settings.port('http')}&password={settings.password('viewer')}"
    page = f"http://{HOST}:{settings.port('page')}/#{login}"
    return WELCOME.format(page=page, env=shlex.quote(str(settings.work / "env.sh")))


def main() -> None:
    settings = parse_arguments()
    with supervising(settings.work, "a log hub") as supervisor:
        start_all(settings, supervisor)
        print(welcome(settings), flush=True)
        supervisor.watch()
    print("\nThe log hub has stopped.")


if __name__ == "__main__":
    main()
