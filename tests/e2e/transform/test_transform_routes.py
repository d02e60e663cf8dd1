"""Documents through real routes, defined in YAML as the manual has them."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.waybill_only

MANUAL = Path(__file__).parents[3] / "docs/steps.md"
PRICES = 'код,товар,цена\n0123456789,"Чай; ""Ёлка""",19.90\n'
PRICES_JSON = [{"код": "0123456789", "товар": 'Чай; "Ёлка"', "цена": "19.90"}]
ORDER = """<Заказ Номер="007">
  <Строка><Цена>0</Цена></Строка>
  <Строка><Цена>19,90</Цена></Строка>
</Заказ>"""
XSD = '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="n" type="int"/></schema>'
STYLESHEET = """<?xml version="1.0"?>
<итог xmlns:x="http://www.w3.org/1999/XSL/Transform" x:version="1.0">
  <x:value-of select="n * 2"/>
</итог>"""


@pytest.fixture
def shop(hub):
    return hub.system("shop")


@pytest.fixture
def erp(hub):
    return hub.system("erp")


def route(steps: str) -> str:
    indented = "".join(f"      {line}\n" for line in steps.splitlines())
    return f"routes:\n  - name: up\n    to: [erp]\n    steps:\n{indented}"


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (PRICES.encode(), "application/x-www-form-urlencoded"),
        (PRICES.replace("\n", "\r\n").encode("utf-8-sig"), "text/csv"),
        (PRICES.encode("utf-16"), "application/octet-stream"),
        (PRICES.encode("cp1251"), "text/csv; charset=windows-1251"),
    ],
    ids=["curl", "excel", "utf-16", "windows-1251"],
)
def test_prices_read_the_same_however_they_were_saved(hub, shop, erp, body, content_type):
    hub.apply(route("- convert: {to: json}"))
    shop.send(body, {"Content-Type": content_type})
    assert erp.receive().json == PRICES_JSON


def test_semicolons_that_the_route_does_not_name_fail_with_the_cure(hub, shop, erp):
    hub.apply(route("- convert: {from: csv, to: json}"))
    shop.send("код;цена\n1;19,90\n")
    error = shop.receive()
    assert error["error_code"] == "ADP-1601"
    assert 'separator: ";"' in error.text.replace("&quot;", '"')
    assert erp.poll() is None


def test_order_is_split_filtered_and_mapped(hub, shop, erp):
    steps = """\
- split: {path: Строка, keep-rest: true}
- filter: {path: Строка/Цена, greater-than: 0, decimal: ","}
- map:
    decimal: ","
    fields:
      order-no: "@Номер"
      from: {envelope: source}
      price: {path: Строка/Цена, type: number}"""
    hub.apply(route(steps))
    shop.send(ORDER)
    assert erp.receive().text == '{"order-no":"007","from":"shop","price":19.90}'
    assert erp.poll() is None


def test_schema_and_stylesheet_come_from_files_beside_the_definitions(hub, shop, erp, tmp_path):
    (tmp_path / "n.xsd").write_text(XSD)
    (tmp_path / "n.xsl").write_text(STYLESHEET, "utf-8-sig")
    steps = "- validate: {xsd-file: n.xsd}\n- xslt: {stylesheet-file: n.xsl}"
    (tmp_path / "bus.yaml").write_text(route(steps))
    hub.command("apply", tmp_path / "bus.yaml")
    shop.send("<n>x</n>")
    assert shop.receive()["error_code"] == "ADP-1602"
    shop.send("<n>21</n>")
    assert ">42</итог>" in erp.receive().text


def test_validated_document_keeps_its_byte_order_mark(hub, shop, erp):
    hub.apply(route("- validate: {json-schema: {items: {multipleOf: 0.01, maximum: 19.90}}}"))
    body = "[ 19.90 ]\r\n".encode("utf-8-sig")
    shop.send(body)
    assert erp.receive().body == body


def test_misspelt_key_is_refused_with_its_line(hub, erp):
    steps = "- map:\n    fields:\n      a:\n        requird: true"
    error = hub.command("apply", "-", input=route(steps), code=2).stderr
    assert ":8:" in error and "'required'" in error


def test_examples_in_the_manual_are_accepted(hub, erp, tmp_path):
    (tmp_path / "receipt.xsd").write_text(XSD)
    (tmp_path / "receipt.xsl").write_text(STYLESHEET)
    examples = re.findall(r"```yaml\n(?:steps:\n)?(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(examples) > 6
    for example in examples:
        (tmp_path / "bus.yaml").write_text(route(example))
        hub.command("apply", "--dry-run", tmp_path / "bus.yaml")


@pytest.mark.parametrize("comment", ["// prices, today\n", "/* prices,\ntoday */ "])
def test_json_after_a_comment_is_not_taken_for_csv(hub, shop, erp, comment):
    hub.apply(route("- convert: {to: json}"))
    shop.send(comment + '{"a": 1, "b": 2, "c": 3}', {"Content-Type": "text/plain"})
    assert "not valid JSON: it may have no comments" in shop.receive().text


def test_csv_may_start_with_slashes(hub, shop, erp):
    hub.apply(route("- convert: {to: json, header: false}"))
    shop.send("//host/a,1\n//host/b,2\n", {"Content-Type": "text/plain"})
    assert erp.receive().json == [["//host/a", "1"], ["//host/b", "2"]]


def test_limit_of_a_schema_is_quoted_as_it_was_written(hub, shop, erp):
    hub.apply(route("- validate: {json-schema: {items: {maximum: 12.5}}}"))
    shop.send("[13]")
    assert "12.5" in shop.receive().logs[-1]["text"]
