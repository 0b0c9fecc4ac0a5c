"""Tab completes commands, flags, their choices and file names, in the real shells."""

import os
import pty
import select
import subprocess

import pytest

from stillroom.cli import commands, completion, parser
from tests.programs import require

# Each shell's flags, and how the docs have it load the script.
SHELLS = {
    "bash": (["--norc", "-i"], "source ./script"),
    "zsh": (["-f", "-i"], 'autoload -U compinit; compinit -u -D; eval "$(<script)"'),
    "fish": (["--no-config", "-i"], "source ./script"),
}
LINES = {
    "less\t": "lessons",
    "lessons --mark\t": "lessons --markdown",
    "help eras\t": "help erasing",
    "export out --format mark\t": "export out --format markdown",
    "mine trans\t": "mine transcript.jsonl",
    "history trans\t": "history transcript.jsonl",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_what_was_begun(shell, tmp_path):
    (tmp_path / "script").write_text(completion.script(shell, commands.derive() | parser.OTHER_COMMANDS))
    (tmp_path / "transcript.jsonl").touch()
    recorder = tmp_path / "bin" / "stillroom"
    recorder.parent.mkdir()
    recorder.write_text('#!/bin/sh\necho "$*" >> ran\n')
    recorder.chmod(0o755)
    flags, load = SHELLS[shell]
    typed = [load, *(f"stillroom {line}" for line in LINES), "exit"]
    env = {"HOME": str(tmp_path), "PATH": f"{recorder.parent}:{os.environ['PATH']}", "TERM": "dumb"}

    _type([require(shell), *flags], "\n".join(typed) + "\n", cwd=tmp_path, env=env)

    # Nothing else ran, so neither Tab nor a command quoted in a description starts Stillroom.
    assert (tmp_path / "ran").read_text().splitlines() == list(LINES.values())


def _type(command, keys, **options):
    keyboard, terminal = pty.openpty()
    shell = subprocess.Popen(
        command, pass_fds=[terminal], preexec_fn=lambda: os.login_tty(terminal), **options
    )
    os.close(terminal)
    try:
        os.write(keyboard, keys.encode())
        while select.select([keyboard], [], [], 60)[0] and (shown := os.read(keyboard, 4096)):
            print(shown.decode(errors="replace"), end="")
    except OSError:
        pass  # How Linux says that the shell has left.
    finally:
        shell.kill()
        shell.wait()
        os.close(keyboard)


def test_the_command_prints_the_script(rig):
    assert "_shtab_stillroom" in rig.cli("completion", "bash")["script"]
