"""One short invented session in each host's own format and place."""

import json
import sqlite3
from contextlib import closing

from stillroom_palace.transfer.reading.projects import slug

ASK = "Why does the kiln timer drift?\nIt loses a minute a day."
ANSWER = "The crystal is cold, so I raised the divider."
AT, ISO = 1772359200, "2026-03-01T10:00:00Z"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def lines(path, *rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def amplifier(home, project):
    folder = home / ".amplifier/projects" / f"-{slug(project)}" / "sessions/amp-1"
    write(folder / "metadata.json", json.dumps({"created": ISO, "working_dir": project}))
    call = {"id": "c1", "tool": "bash", "arguments": {"command": "make clock"}}
    result = {"success": False, "output": {"stdout": "", "stderr": "no rule", "returncode": 2}}
    return lines(
        folder / "transcript.jsonl",
        {"role": "user", "content": "NOISE", "metadata": {"source": "hook"}},
        {"role": "user", "content": f'<system-reminder source="x">NOISE</system-reminder>\n{ASK}'},
        {"role": "assistant", "content": [], "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": json.dumps(result)},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
    )


def codex_item(**payload):
    return {"timestamp": ISO, "type": "response_item", "payload": payload}


def codex_message(role, *texts):
    return codex_item(type="message", role=role, content=[{"type": "text", "text": text} for text in texts])


def codex(home, project):
    command = json.dumps({"command": ["bash", "-lc", "make clock"]})
    return lines(
        home / ".codex/sessions/2026/03/01/rollout-1.jsonl",
        {"timestamp": ISO, "type": "session_meta", "payload": {"id": "codex-1", "cwd": project}},
        codex_message("developer", "NOISE"),
        codex_message(
            "user",
            "# AGENTS.md instructions for /x\nNOISE",
            "<environment_context>NOISE</environment_context>",
        ),
        codex_message("user", f"# Context from my IDE setup:\nNOISE\n## My request for Codex:\n{ASK}\n"),
        {"timestamp": ISO, "type": "event_msg", "payload": {"type": "user_message", "message": ASK}},
        codex_item(type="function_call", name="shell", call_id="c1", arguments=command),
        codex_item(
            type="function_call_output", call_id="c1", output="Exit code: 2\nWall time: 0\nOutput:\nno rule"
        ),
        codex_message("assistant", ANSWER),
    )


def gemini_messages():
    return [
        {"id": "g0", "timestamp": ISO, "type": "user", "content": "<session_context>NOISE</session_context>"},
        {
            "id": "g1",
            "timestamp": ISO,
            "type": "user",
            "content": [{"text": ASK}, {"text": "\n--- Content from referenced files ---\nNOISE"}],
        },
        {"id": "g2", "timestamp": ISO, "type": "info", "content": "NOISE"},
        {"id": "g3", "timestamp": ISO, "type": "gemini", "content": ANSWER},
    ]


def gemini(home, project):
    write(home / ".gemini/tmp/kiln/.project_root", project)
    chat = {"sessionId": "gem-1", "projectHash": "0", "startTime": ISO, "messages": gemini_messages()}
    return write(home / ".gemini/tmp/kiln/chats/session-1.json", json.dumps(chat, indent=2))


def gemini_lines(home, project):
    write(home / ".gemini/tmp/kiln/.project_root", project)
    messages = gemini_messages()
    return lines(
        home / ".gemini/tmp/kiln/chats/session-1.jsonl",
        {"sessionId": "gem-1", "projectHash": "0"},
        {"$set": {"messages": messages[:3]}},
        messages[3],
        {**messages[3], "tokens": {"total": 9}},
    )


def cursor(home, project):
    asked = (
        f"<timestamp>Sunday, Mar 1, 2026, 3:30 PM (UTC+5:30)</timestamp>\n<user_query>\n{ASK}\n</user_query>"
    )
    said = [("user", f"<user_info>NOISE</user_info>\n{asked}"), ("assistant", f"{ANSWER}\n\n[REDACTED]")]
    return lines(
        home / ".cursor/projects" / slug(project) / "agent-transcripts/cur-1/cur-1.jsonl",
        *({"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in said),
        {"type": "turn_ended", "status": "success"},
    )


def opencode_messages():
    time = {"created": AT * 1000}
    asked = [{"type": "text", "text": "NOISE", "synthetic": True}, {"type": "text", "text": ASK}]
    return [
        {"info": {"id": "m1", "role": "user", "time": time}, "parts": asked},
        {
            "info": {"id": "m2", "role": "assistant", "time": time},
            "parts": [{"type": "step-start"}, {"type": "text", "text": ANSWER}],
        },
    ]


def opencode_export(home, project, messages=None):
    export = {"info": {"id": "oc-1", "directory": project}, "messages": messages or opencode_messages()}
    return write(home / "export.json", json.dumps(export))


def opencode(home, project, sessions=None):
    path = write(home / ".local/share/opencode/opencode.db", "")
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE session (id PRIMARY KEY, parent_id, directory);"
            "CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE part (id, message_id, data);"
            "CREATE INDEX part_of_message ON part (message_id, id)"
        )
        for session, messages in (sessions or {"oc-1": opencode_messages()}).items():
            db.execute("INSERT INTO session VALUES (?, NULL, ?)", (session, project))
            for message in messages:
                info = message["info"]
                db.execute("INSERT INTO message VALUES (?, ?, 0, ?)", (info["id"], session, json.dumps(info)))
                for number, part in enumerate(message["parts"]):
                    db.execute("INSERT INTO part VALUES (?, ?, ?)", (number, info["id"], json.dumps(part)))
    return path


def typed(text):
    """A prompt as Aider writes it."""
    return "\n" + "".join(f"#### {line}  \n" for line in text.split("\n"))


def aider(home, project):
    return write(
        home / project / ".aider.chat.history.md",
        "\n# aider chat started at 2026-03-01 10:00:00\n\n> NOISE  \n"
        f"{typed('/add NOISE.c')}{typed(f'/ask {ASK}')}{typed(ASK)}\n{ANSWER}\n\n> Tokens: NOISE  \n",
    )


HOSTS = (amplifier, codex, gemini, gemini_lines, cursor, opencode, opencode_export, aider)
