"""Draws a comparison's rates as SVG: a row for each workload, and a mark for each broker."""

import itertools
import math
import statistics
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from .errors import require
from .generator import Result
from .table import RATE, measures_of, values_of

COLOURS = ("#0b62d6", "#e66100", "#1a9850", "#8e44ad", "#c2185b", "#6b7280", "#00838f")
GRID = "#e2e5ea"
WIDTH, LEFT, RIGHT, TOP, ROW = 860, 150, 40, 64, 20


def rates_of(results: list[Result]) -> Iterator[tuple[str, str, float]]:
    for workload, broker in dict.fromkeys((each["workload"], each["broker"]) for each in results):
        runs = [run for run in results if (run["workload"], run["broker"]) == (workload, broker)]
        values = values_of(runs, RATE) if RATE in measures_of(workload) else []
        if values and min(values) > 0:
            yield workload, broker, statistics.median(values)


def add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = text
    return element


def render(results: list[Result]) -> str:
    rates = list(rates_of(results))
    require(bool(rates), "those results have no rate to draw")
    rows = {name: TOP + ROW * row for row, name in enumerate(dict.fromkeys(r[0] for r in rates))}
    colours = dict(zip(dict.fromkeys(r[1] for r in rates), itertools.cycle(COLOURS), strict=False))
    powers = [math.floor(math.log10(rate)) for _, _, rate in rates]
    least, most = min(powers), max(powers) + 1
    bottom = TOP + ROW * len(rows)

    def across(power: float) -> int:
        return round(LEFT + (power - least) / (most - least) * (WIDTH - LEFT - RIGHT))

    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {bottom + 24}")
    add(svg, "rect", width="100%", height="100%", fill="white")
    page = add(svg, "g", font_family="sans-serif", font_size=12)
    add(page, "text", "Messages a second", x=LEFT, y=18, font_weight="bold")
    for place, (broker, colour) in enumerate(colours.items()):
        add(page, "circle", cx=LEFT + 5 + 96 * place, cy=36, r=5, fill=colour)
        add(page, "text", broker, x=LEFT + 14 + 96 * place, y=40)
    for power in range(least, most + 1):
        x = across(power)
        add(page, "line", x1=x, x2=x, y1=TOP - 10, y2=bottom - 4, stroke=GRID)
        add(page, "text", f"{10**power:,}", x=x, y=bottom + 12, text_anchor="middle")
    for workload, y in rows.items():
        add(page, "line", x1=LEFT, x2=WIDTH - RIGHT, y1=y, y2=y, stroke=GRID)
        add(page, "text", workload, x=LEFT - 10, y=y + 4, text_anchor="end")
    for workload, broker, rate in reversed(rates):
        x = across(math.log10(rate))
        mark = add(page, "circle", cx=x, cy=rows[workload], r=5, fill=colours[broker], opacity=0.85)
        add(mark, "title", f"{broker}, {workload}: {rate:,.0f}")
    return tostring(svg, encoding="unicode") + "\n"
