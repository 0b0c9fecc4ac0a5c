"""No input makes the server or the worker fail, and every reply fits the spec."""

import json
import os
import subprocess
import sys

import pytest

from stillroom.http.permissions import is_served
from stillroom_events.operations import OPERATIONS

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
TEXTS = ["\ud800", "a\0b", "\0", " ", "'\"%_*\\(", "drawer:"]
MOMENTS = ["0001-01-01", "0001-01-01T00:00+23:59", "9999-12-31T23:59:59-23:59", "9999-12-31", -(10**11), 1e30]
NUMBERS = [2**63, 10**400, float("inf"), float("nan")]
# What some operations need besides their required arguments.
ENOUGH = {"forget": {"wing": "absent"}, "settle": {"both": True}, "curator-clear": {"session": "absent"}}


@pytest.fixture(autouse=True)
def _resumed(served):
    yield
    served.call("resume")


def awkward(schema):
    kind = schema.get("anyOf", [schema])[0]
    if kind.get("type") == "array":
        return [[text] for text in TEXTS]
    if kind.get("format") == "date-time":
        return MOMENTS
    return {"string": TEXTS, "integer": NUMBERS, "number": NUMBERS}.get(kind.get("type"), [])


def test_awkward_values_in_every_argument(served, wing):
    drawer = served.call("remember", text="We use checkerberry for the cache.", wing=wing)["drawer_id"]
    usual = {"drawer_id": drawer, "wing": wing, "rating": "useful", "stale_days": 9}
    faults = []
    for name, operation in OPERATIONS.items():
        schema = operation.request.model_json_schema()
        fields = schema["properties"] if is_served(operation) else {}
        needed = {*schema.get("required", []), *({"wing"} & set(fields))}
        base = {key: usual.get(key, "checkerberry") for key in needed} | ENOUGH.get(name, {})
        for key, field in fields.items():
            for value in awkward(field):
                reply = served.http.post(f"/api/{name}", content=json.dumps({**base, key: value}))
                if reply.is_server_error:
                    faults.append(f"{name} {key}={value!a:.40}: {reply.text}")
    assert not faults, "\n".join(faults)
    assert served.http.get("/graph").is_success and not served.call("drain")["queue"]["dead"]


def test_schemathesis_finds_nothing(served, tmp_path):
    options = f"--checks {CHECKS} --phases fuzzing --max-examples 2 --seed 1 --generation-database none"
    options += " --suppress-health-check too_slow --request-timeout 120"
    refused = "|".join(name for name, operation in OPERATIONS.items() if not is_served(operation))
    options += f" --exclude-path-regex ^/api/({refused})$"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{served.url}/openapi.json",
        "-H",
        f"X-API-Key: {served.key}",
    ]
    done = subprocess.run(
        [*command, *options.split()],
        cwd=tmp_path,
        env={**os.environ, "PYTHONHASHSEED": "0"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
