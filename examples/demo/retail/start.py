"""Sets up the data folder, and runs the hub, the adapters and the trade. `./dev demo` calls it."""

import argparse
import fcntl
import logging
import os
import shlex
import signal
import subprocess
from pathlib import Path
from string import Template

from loghub.supervisor import Program, Supervisor
from retail.bus import PUBLICATION_PATH
from retail.chain import (
    EXAMPLE,
    OFFLINE_SHOP,
    PUBLISHED_SHOPS,
    PULLING_SHOPS,
    REFUSING_SHOP,
    SHOPS,
    Chain,
    Site,
    url_of,
)
from retail.trade import Clues, Trade

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
MOST_PORT_OFFSET = 3918  # the hub's OpenWire ports end there
WELCOME = """
The demo is running, with its files in {data}

  Hub and console   {hub} (guest/guest)
  Central system    adr:erp:main, a publication that the hub calls
  Warehouse         adr:wms:main, an adapter with two folders
  Published shops   {published}
  Pulling shops     {pulling}

Open the console in a browser, or in another terminal:

  $ source {env}

Where are my prices? And how did a receipt get here?

  $ waybill trace {clues.prices}
  $ waybill trace {clues.receipt}

Which shop is down?

  $ waybill adapters
  $ waybill adapters show adr:shop:{offline}

What is parked, and why?

  $ waybill parked
  $ waybill parked show adr:shop:{refusing} --id {clues.prices} --full

Mend both, and ask again:

  $ rm "$DEMO/faults/{cut_cable}" "$DEMO/faults/{missing_item}"
  $ waybill parked replay adr:shop:{refusing}

Ctrl-C stops everything."""


def parse_arguments() -> Chain:
    parser = argparse.ArgumentParser("./dev demo", description="Runs a grocery chain until Ctrl-C.")
    parser.add_argument("--port-offset", type=int, default=0, help="is added to every port")
    parser.add_argument(
        "--data",
        type=Path,
        default=EXAMPLE / "data",
        help="the folder for all that it writes (default: %(default)s)",
    )
    args = parser.parse_args()
    if not 0 <= args.port_offset <= MOST_PORT_OFFSET:
        parser.error(f"the port offset must be from 0 to {MOST_PORT_OFFSET}")
    return Chain(args.data.resolve(), args.port_offset)


def hub(chain: Chain, waybill: str) -> Program:
    command = [waybill, "serve", "--dev", "--data", "hub", "--config", str(EXAMPLE / "hub.toml")]
    return Program("hub", [*command, "--port-offset", str(chain.port_offset)], " is ready")


def set_up_hub(chain: Chain, waybill: str) -> None:
    """Applies the definitions, and writes env.sh for the user's own shell."""
    login = {
        "WAYBILL_URL": url_of(chain.hub).replace("//", "//guest:guest@"),
        "WAYBILL_TOKEN": "",  # one for another broker would outrank the login
    }
    values = {"ERP_URL": url_of(chain.erp.publication, PUBLICATION_PATH)}
    for name in ("erp", "wms", "publication", *(chain.shop(number).user for number in SHOPS)):
        values[name.upper().replace("-", "_") + "_PASSWORD"] = chain.password(name)
    command = [waybill, "apply", str(EXAMPLE / "definitions.yaml")]
    environment = os.environ | login | values
    if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode != 0:
        raise SystemExit("could not apply the definitions")
    variables = login | {"DEMO": str(chain.data)}
    lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    lines.append(f'waybill() {{ {shlex.quote(waybill)} "$@"; }}')
    (chain.data / "env.sh").write_text("\n".join(lines) + "\n")


def adapter(chain: Chain, waybill: str, site: Site, template: str, number: str = "") -> Program:
    """Writes the site's adapter.toml."""
    text = Template((EXAMPLE / "adapters" / template).read_text("utf-8")).substitute(
        NUMBER=number,
        LISTEN="{}:{}".format(*site.adapter),
        HUB_URL=url_of(site.cable if number == OFFLINE_SHOP else chain.hub),
        PASSWORD=chain.password(site.user),
        PUBLICATION_URL=url_of(site.publication, PUBLICATION_PATH),
        PUBLICATION_PASSWORD=chain.password("publication"),
    )
    file = site.folder / "adapter.toml"
    file.write_text(text, "utf-8")
    command = [waybill, "adapter", "--data", str(site.folder / "adapter"), "--config", str(file)]
    return Program(site.user, command, " is ready")


def start_all(chain: Chain, supervisor: Supervisor) -> Clues:
    waybill = str(Path(os.environ["WAYBILL"]).resolve())
    for site in (chain.erp, chain.warehouse, *map(chain.shop, SHOPS)):
        site.folder.mkdir(exist_ok=True)
    trade = Trade(chain)
    supervisor.start(hub(chain, waybill))
    set_up_hub(chain, waybill)
    adapters = [adapter(chain, waybill, chain.warehouse, "warehouse.toml")]
    for number in SHOPS:
        template = "pulling-shop.toml" if number in PULLING_SHOPS else "published-shop.toml"
        adapters.append(adapter(chain, waybill, chain.shop(number), template, number))
    supervisor.start(*adapters)
    try:
        return trade.begin()
    except OSError as error:
        raise SystemExit(f"the trade did not begin: {error}") from None


def welcome(chain: Chain, clues: Clues) -> str:
    return WELCOME.format(
        data=chain.data,
        hub=url_of(chain.hub),
        published=" ".join(PUBLISHED_SHOPS),
        pulling=" ".join(PULLING_SHOPS),
        env=shlex.quote(str(chain.data / "env.sh")),
        clues=clues,
        offline=OFFLINE_SHOP,
        refusing=REFUSING_SHOP,
        cut_cable=chain.cut_cable.name,
        missing_item=chain.missing_item.name,
    )


def ignore_stop_signals() -> None:
    """So that a Ctrl-C cannot cut the stopping short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def interrupt(*_: object) -> None:
    ignore_stop_signals()
    raise KeyboardInterrupt


def main() -> None:
    chain = parse_arguments()
    os.umask(0o077)  # the folder holds passwords
    chain.data.mkdir(parents=True, exist_ok=True)
    with (chain.data / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SystemExit(f"a demo is already running in {chain.data}") from None
        supervisor = Supervisor(chain.data)
        log = chain.data / "logs/systems.log"
        logging.basicConfig(filename=log, filemode="w", format="%(asctime)s %(message)s")
        for number in STOP_SIGNALS:
            signal.signal(number, interrupt)
        try:
            print(welcome(chain, start_all(chain, supervisor)), flush=True)
            supervisor.watch()
        except KeyboardInterrupt:
            pass
        finally:
            ignore_stop_signals()
            supervisor.stop()
    print("\nThe demo has stopped.")


if __name__ == "__main__":
    main()
