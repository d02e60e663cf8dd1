"""Reads the routes out of the broker's OpenAPI description."""

import re
from typing import Any

from harness.api import Api

METHODS = ("GET", "PUT", "POST", "DELETE", "PATCH")
PARAMETER = re.compile(r"\{(\w*)\}")

Route = tuple[str, str]


def route(method: str, template: str) -> Route:
    """What identifies a route, whatever its parameters are called: ("GET", "queues/{}")."""
    return method, PARAMETER.sub("{}", template.removeprefix("/api").removeprefix("/"))


def operations(api: Api) -> dict[Route, dict[str, Any]]:
    return {
        route(method, template): item[method.lower()]
        for template, item in api.get("openapi.json")["paths"].items()
        for method in METHODS
        if method.lower() in item
    }
