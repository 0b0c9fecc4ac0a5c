"""The `stillroom` command. Each run loads only what its command needs."""

import io
import json
import os
import sys
from importlib import import_module
from itertools import chain
from typing import Any

from stillroom.cli import commands, confirmation, parser, piped
from stillroom.cli.progress import ProgressBar
from stillroom.client import Client
from stillroom.render import render
from stillroom.render.text import printable
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch


def main() -> int:
    launch.rerun_in_utf8()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return _dispatch(Home())
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _dispatch(home: Home) -> int:
    known = {} if parser.OTHER_COMMANDS.keys() & sys.argv[1:2] else commands.load(home)
    name, arguments = parser.parse(sys.argv[1:], known)
    as_json = arguments.pop("json")
    try:
        if name == "completion":
            from stillroom.cli import completion

            script = completion.script(arguments["shell"], commands.load(home) | parser.OTHER_COMMANDS)
            print(json.dumps({"script": script}) if as_json else script, flush=True)
            return 0
        if name == "worker":
            os.execv(sys.executable, launch.worker_command())
        if name == "embedder":
            os.execv(sys.executable, [*launch.worker_command(".embedder"), *(["--json"] if as_json else [])])
        if name == "mcp":
            from stillroom.mcp.stdio import serve_stdio

            serve_stdio(read_only=arguments.get("read_only", False))
            return 0
        if name == "serve":
            from stillroom.http.serving import serve

            serve(home, as_json=as_json, **arguments)
            return 0
        if name == "ui":
            from stillroom.http.browser import show_viewer

            show_viewer(home, arguments.get("port"), browse=arguments.get("open", True), as_json=as_json)
            return 0
        if arguments.pop("follow", False):
            return _follow(home, arguments, as_json=as_json)
        return _run(known[name], name, piped.filled(known[name], arguments), as_json=as_json)
    except StillroomError as error:
        if as_json:
            print(json.dumps({"error": str(error)}))
        print(f"stillroom: {printable(str(error))}", file=sys.stderr)
        return 1


def _run(command: commands.Command, name: str, arguments: dict[str, Any], *, as_json: bool) -> int:
    import_module(command["rendered_in"])
    bar = ProgressBar()
    try:
        result = Client(on_progress=bar.update).call(name, **arguments)
    finally:
        bar.close()
    text = json.dumps(result) if as_json else render(name, result)
    if name in ("show", "history") and not as_json and sys.stdout.isatty():
        from stillroom.cli import paging

        paging.page(paging.coloured(text) if result.get("turns") else text)
    else:
        print(text, flush=True)
    for warning in [] if as_json else result["warnings"]:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if command["previews"] and not as_json and not result["done"]:
        if confirmation.given(name, result):
            return _run(command, name, {**arguments, "yes": True}, as_json=False)
        if name == "install":
            return 1  # A script must not take it for installed.
    return 1 if result.get("failed_files") or result.get("ok") is False else 0


def _follow(home: Home, arguments: dict[str, Any], *, as_json: bool) -> int:
    from stillroom.render.running import event_line
    from stillroom_events.log.reader import EventReader
    from stillroom_events.operations.running import EVENTS

    request = EVENTS.parse(arguments)
    reader = EventReader(home, request.session, request.hook, request.event)
    for event in chain(reader.pick(request.limit, newest=True), reader.follow()):
        print(json.dumps(event) if as_json else event_line(event), flush=True)
    return 0
