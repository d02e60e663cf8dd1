"""Checks the DNS zone file in a request, for the domain in its header `origin`."""

import dns.exception
import dns.zone

from loghub.settings import Settings
from loghub.worker import BadRequest, Message, Reply, connect, serve

# Not $INCLUDE, which reads this machine's files, nor $GENERATE, which makes records without end.
DIRECTIVES = ["$ORIGIN", "$TTL"]
MAX_BYTES = 1_000_000


def check(request: Message) -> Reply:
    origin = request.headers.get("origin")
    if not origin:
        raise BadRequest("the header 'origin' must name the zone's domain")
    if len(request.body) > MAX_BYTES:
        raise BadRequest(f"the zone has more than {MAX_BYTES:,} bytes")
    try:
        text = request.body.decode()
        zone = dns.zone.from_text(text, origin, filename=origin, allow_directives=DIRECTIVES)
    except (dns.exception.DNSException, ValueError) as error:
        raise BadRequest(str(error)) from None
    records = sum(1 for _ in zone.iterate_rdatas())
    return Reply.json({"origin": origin, "serial": zone.get_soa().serial, "records": records})


if __name__ == "__main__":
    serve(connect(Settings.from_environment(), "checker"), "dns.requests", check)
