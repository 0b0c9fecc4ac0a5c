"""`stillroom ui`: opening the viewer, with its key, in a browser."""

import html
import http.client
import json
import os
import socket
import sys
import threading
import webbrowser
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

from stillroom.connection import running_at
from stillroom.http.serving import LOOPBACK, PORT, Site, listen
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, write_atomically

_ANSWER_S = 5


def show_viewer(home: Home, port: int | None, *, browse: bool, as_json: bool) -> None:
    site = Site(home)
    key = site.keyring.owner_key

    def announce(url: str, *, serving: bool = True) -> None:
        link = f"{url}/#key={quote(key, safe='')}"
        opening = browse and _has_browser()
        # The link holds the key, so it stays out of a log unless it is the only way in.
        shown = link if not opening or sys.stdout.isatty() else url
        summary = {"url": url, "link": shown, "serving": serving, "warnings": []}
        text = f"The viewer is at {shown}" + "\nPress Ctrl-C to stop it." * serving
        print(json.dumps(summary) if as_json else text, flush=True)
        if opening:
            # Some browsers keep their caller waiting until they close.
            threading.Thread(target=_open, args=(_redirect(home, link), link), daemon=serving).start()

    url = running_at(home)
    if url and port in (None, urlsplit(url).port) and _accepts(url, key):
        announce(url, serving=False)
    else:
        site.run(_listener(port), LOOPBACK, announce)


def _listener(port: int | None) -> socket.socket:
    try:
        return listen(LOOPBACK, PORT if port is None else port)
    except StillroomError:
        if port is not None:
            raise
        return listen(LOOPBACK, 0)


def _accepts(url: str, key: str) -> bool:
    """It may have been started with another key. One with TLS has a certificate for some other name."""
    if not url.startswith("http://"):
        return False
    try:
        with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=_ANSWER_S)) as connection:
            connection.request("GET", "/api/access", headers={"X-API-Key": key})
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False


def _has_browser() -> bool:
    # Without a display, `webbrowser` would start a text browser, which cannot run the viewer.
    return sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


def _redirect(home: Home, link: str) -> str:
    """Put the link in a private file, because every local user can read a browser's command line."""
    path = Path(home.folder("run"), "viewer.html")
    page = f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(link)}"><title>Stillroom</title>'
    write_atomically(str(path), page.encode())
    return path.as_uri()


def _open(redirect: str, link: str) -> None:
    if not webbrowser.open(redirect):
        print(f"No browser could be started. Open {link}", file=sys.stderr, flush=True)
