"""The handler of each local operation. Every call looks here, so a handler is imported only to run it."""

from importlib import import_module
from typing import Any

from stillroom.connection import Connection

HANDLERS = {
    "backup": "care.backup:back_up",
    "demo": "demo:play",
    "diagnose": "diagnosis.running:diagnose",
    "doctor": "care.doctor:doctor",
    "events": "running:events",
    "init": "setup:init",
    "install": "machine:install",
    "key-add": "keys:add",
    "key-list": "keys:listing",
    "key-revoke": "keys:revoke",
    "pause": "running:pause",
    "restore": "care.restore:restore",
    "resume": "running:resume",
    "stop": "running:stop",
    "uninstall": "machine:uninstall",
}


def handler(name: str) -> Any:
    """It takes the home and the request, and `ask` if it needs to reach the worker as its caller would."""
    module, _, function = HANDLERS[name].partition(":")
    return getattr(import_module(f"stillroom.local.{module}"), function)


def perform(connection: Connection, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    from inspect import signature

    from stillroom_events.operations import named

    operation, handle = named(name), handler(name)
    asking = {"ask": connection.ask} if "ask" in signature(handle).parameters else {}
    result = handle(connection.home, operation.parse(arguments), **asking)
    return dict(operation.result.model_validate(result).model_dump())
