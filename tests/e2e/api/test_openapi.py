"""The OpenAPI description, held to the server and to the documentation."""

import re
from pathlib import Path

import pytest
from harness.openapi import METHODS, PARAMETER, operations, route

pytestmark = pytest.mark.waybill_only

PAGE = Path(__file__).resolve().parents[3] / "docs/http-api.md"
ROUTE_ROW = re.compile(r"^\| (`/api/[^|]+`) \| ([A-Z, ]+) \|", re.MULTILINE)
TAGS = {"management", "policymaker", "monitoring", "administrator"}


def references(value):
    if isinstance(value, dict):
        yield from [value["$ref"]] if "$ref" in value else []
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from references(each)


def resolve(document, reference):
    assert reference.startswith("#/")
    for key in reference.split("/")[1:]:
        document = document[key]
    return document


def resolved(document, item):
    return resolve(document, item["$ref"]) if "$ref" in item else item


def test_description_is_well_formed(api):
    document = api.get("openapi.json")
    assert re.fullmatch(r"3\.\d+\.\d+", document["openapi"])
    assert document["info"]["title"] and document["info"]["version"]
    schemes = document["components"]["securitySchemes"]
    assert {each["scheme"] for each in schemes.values()} == {"basic", "bearer"}
    assert {name for each in document["security"] for name in each} == set(schemes)
    for reference in references(document):
        assert resolve(document, reference)
    shapes = [route("", template) for template in document["paths"]]
    assert len(set(shapes)) == len(shapes), "two paths differ only in their parameters' names"
    ids = [each["operationId"] for each in operations(api).values() if "operationId" in each]
    assert len(set(ids)) == len(ids)


def test_every_operation_is_described_in_full(api):
    document = api.get("openapi.json")
    for template, item in document["paths"].items():
        for method in {each.lower() for each in METHODS} & set(item):
            operation, where = item[method], f"{method} {template}"
            assert operation["summary"], where
            assert operation.get("security") == [] or operation["x-tag"] in TAGS, where
            responses = [resolved(document, each) for each in operation["responses"].values()]
            assert all(each["description"] for each in responses), where
            assert any(status.startswith("2") for status in operation["responses"]), where
            parameters = [
                resolved(document, each)
                for each in item.get("parameters", []) + operation.get("parameters", [])
            ]
            assert all("schema" in each for each in parameters), where
            in_path = [
                each["name"] for each in parameters if each["in"] == "path" and each["required"]
            ]
            assert sorted(in_path) == sorted(PARAMETER.findall(template)), where


def test_every_operation_answers_and_no_other_method_does(own_api):
    listed = operations(own_api)
    wrong = []
    for template in {template for _, template in listed}:
        allowed = {method for method in METHODS if (method, template) in listed}
        for method in METHODS:
            target = template.replace("{}", "1")
            response = own_api.request(method, target, None if method == "GET" else {})
            # A 404 may be for the object or the path. The 405s show that the path is known.
            if method in allowed:
                answers = response.status not in (405, 500)
            else:
                offered = set(response.headers.get("Allow", "").split(", "))
                answers = (response.status, offered) == (405, allowed)
            if not answers:
                wrong.append(f"{response.request}: {response.status} {response.text}")
    assert wrong == []


def test_documentation_lists_exactly_the_described_routes(api):
    documented = {
        route(method, template)
        for templates, methods in ROUTE_ROW.findall(PAGE.read_text())
        for template in re.findall("`(.*?)`", templates)
        for method in methods.split(", ")
    }
    assert documented == set(operations(api))


def test_parameter_that_a_route_reads_is_described(own_api):
    """A route shows that it reads a number or a flag by refusing a word in its place."""
    listed = operations(own_api)
    described = {
        key: {each["name"]: each["schema"]["type"] for each in operation["parameters"]}
        for key, operation in listed.items()
    }
    typed = {name for each in described.values() for name in each if each[name] != "string"}
    # Any list or thing checks the range of samples, though few have samples to show.
    probes = {name for name in typed if not name.endswith(("_age", "_incr"))} | {"queues"}
    missing = []
    for method, template in listed:
        if method == "GET" and template != "backup":
            target = template.replace("{}", "%2F", 1).replace("{}", "guest")
            missing += [
                (template, name)
                for name in probes - set(described[method, template])
                if f"the parameter '{name}'" in own_api.request("GET", f"{target}?{name}=x").text
            ]
    assert missing == []
    assert {"columns", "lengths_age"} <= set(described["GET", "queues"])
    assert "columns" in described["GET", "users/{}"]
