"""Sets up the data folder, and runs the hub, the adapters and the trade. `./dev demo` calls it."""

import logging
import os
import shlex
from pathlib import Path
from string import Template

from loghub.launcher import apply_definitions, login_at, new_parser, write_env_sh
from loghub.supervisor import Program, Supervisor, supervising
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
    description = "Runs a grocery chain until Ctrl-C."
    parser = new_parser("./dev demo", description, "--data", EXAMPLE / "data")
    args = parser.parse_args()
    if not 0 <= args.port_offset <= MOST_PORT_OFFSET:
        parser.error(f"the port offset must be from 0 to {MOST_PORT_OFFSET}")
    return Chain(args.data.resolve(), args.port_offset)


def hub(chain: Chain, waybill: str) -> Program:
    command = [waybill, "serve", "--dev", "--data", "hub", "--config", str(EXAMPLE / "hub.toml")]
    return Program("hub", [*command, "--port-offset", str(chain.port_offset)], " is ready")


def set_up_hub(chain: Chain, waybill: Path) -> None:
    login = login_at(url_of(chain.hub).replace("//", "//guest:guest@"))
    values = {"ERP_URL": url_of(chain.erp.publication, PUBLICATION_PATH)}
    for name in ("erp", "wms", "publication", *(chain.shop(number).user for number in SHOPS)):
        values[name.upper().replace("-", "_") + "_PASSWORD"] = chain.password(name)
    apply_definitions(waybill, EXAMPLE / "definitions.yaml", login | values)
    write_env_sh(chain.data, login | {"DEMO": str(chain.data)}, waybill=waybill)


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
    set_up_hub(chain, Path(waybill))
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


def main() -> None:
    chain = parse_arguments()
    with supervising(chain.data, "a demo") as supervisor:
        log = chain.data / "logs/systems.log"
        logging.basicConfig(filename=log, filemode="w", format="%(asctime)s %(message)s")
        print(welcome(chain, start_all(chain, supervisor)), flush=True)
        supervisor.watch()
    print("\nThe demo has stopped.")


if __name__ == "__main__":
    main()
