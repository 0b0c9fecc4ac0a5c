"""`stillroom serve` and `stillroom ui`."""

import json
import signal
import ssl
import stat
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
import pytest
import trustme

from stillroom import StillroomError
from stillroom.http.serving import serve
from stillroom_events.home import Home
from tests.served import Served


def test_it_serves_tls_with_the_key_of_the_environment(served, allowed, tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    issued, certificate, key = authority.issue_cert("127.0.0.1"), tmp_path / "cert.pem", tmp_path / "key.pem"
    issued.cert_chain_pems[0].write_to_path(certificate)
    issued.private_key_pem.write_to_path(key)
    flags, env = ("--tls-cert", certificate, "--tls-key", key), {"STILLROOM_API_KEY": "chosen-by-hand"}
    with Served(served.rig, *flags, env=env, verify=trusting) as secure:
        assert secure.url.startswith("https://127.0.0.1:") and secure.announced["key_file"] is None
        assert secure.call("status")["drawers"] == served.call("status")["drawers"]
        assert secure.http.get("/stats", headers={"X-API-Key": served.key}).status_code == 401
        (allowed / "tls.md").write_text("Mined with a key in the environment.")
        assert secure.call("mine", paths=[str(allowed / "tls.md")])["stored"] == 1
    assert served.rig.files_holding("chosen-by-hand") == []


def test_a_start_that_cannot_work_says_why_in_one_line(served, tmp_path):
    certificate = tmp_path / "cert.pem"
    certificate.write_text("not a certificate")
    assert "already in use" in served.rig.error("serve", "--port", urlsplit(served.url).port)
    for flags, reason in [
        ({"port": 70000}, "0 to 65535"),
        ({"port": 0, "tls_cert": str(certificate)}, "not a PEM certificate"),
        ({"port": 0, "tls_key": str(certificate)}, "needs --tls-cert"),
    ]:
        with pytest.raises(StillroomError, match=reason):
            serve(Home(served.rig.home), as_json=True, **flags)


def test_ui_reuses_the_server_and_keeps_the_key_off_the_browsers_command_line(served, tmp_path):
    browser, link = tmp_path / "browser", f"{served.url}/#key={served.key}"
    browser.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    shown = served.rig.cli("ui", env={"BROWSER": str(browser)})
    assert not shown["serving"] and served.key not in str(shown)
    opened = (tmp_path / "opened").read_text().strip()
    redirect = Path(url2pathname(urlsplit(opened).path))
    assert served.key not in opened and link in redirect.read_text()
    assert stat.S_IMODE(redirect.stat().st_mode) == 0o600


def test_ui_serves_by_itself_with_the_same_key_until_it_is_interrupted(served):
    ui = served.rig.start("stillroom", "ui", "--json", "--no-open", "--port", 0)
    try:
        shown = json.loads(ui.stdout.readline())
        assert shown["serving"] and shown["link"] == f"{shown['url']}/#key={served.key}"
        headers = {"X-API-Key": served.key}
        assert httpx.get(f"{shown['url']}/stats", headers=headers, trust_env=False, timeout=60).is_success
        ui.send_signal(signal.SIGINT)
        assert ui.communicate(timeout=30)[1] == b""
    finally:
        ui.kill()
