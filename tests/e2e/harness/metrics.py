"""What /metrics says.

scrape(api).sum("queue_messages_ready", queue="orders")
"""

import re
from urllib.request import ProxyHandler, Request, build_opener

from harness.api import Api
from harness.broker import HOST
from harness.waiting import PATIENCE_S

SAMPLE = re.compile(r'waybill_(\w+)(?:\{((?:\w+="(?:[^"\\]|\\["\\n])*",?)+)\})? ([\d.]+)')
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')

fetch = build_opener(ProxyHandler({})).open


class Scrape:
    """Names are without "waybill_". It fails on a line that is no sample, or repeats one."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.samples: list[tuple[str, dict[str, str], float]] = []
        lines = [line for line in text.split("\n")[:-1] if not line.startswith("# ")]
        assert len({line.rpartition(" ")[0] for line in lines}) == len(lines)
        for line in lines:
            match = SAMPLE.fullmatch(line)
            assert match, line
            labels = {k: re.sub(r"\\(.)", r"\1", v) for k, v in LABEL.findall(match[2] or "")}
            self.samples.append((match[1], labels, float(match[3])))

    def by(self, name: str, label: str) -> dict[str, float]:
        return {labels[label]: value for its, labels, value in self.samples if its == name}

    def sum(self, name: str, **wanted: str) -> float:
        found = [v for its, has, v in self.samples if its == name and wanted.items() <= has.items()]
        assert found, f"no sample of {name} {wanted}"
        return sum(found)


def scrape(api: Api, query: str = "") -> Scrape:
    request = Request(f"http://{HOST}:{api.port}/metrics{query}", headers=api.login_headers())
    with fetch(request, timeout=PATIENCE_S) as answer:
        assert answer.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
        return Scrape(answer.read().decode())
