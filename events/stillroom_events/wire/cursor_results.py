"""Cursor's tool results as text, the same for its hooks and for its saved chats."""

_OUTPUT_FIELDS = ("output", "stdout", "stderr", "contents", "content")
_EXIT, _PRINTED = "Exit code: ", "\n\nCommand output:\n\n```\n"


def outcome(result: object) -> tuple[str, bool]:
    """Return a result's text, and whether it tells of a failure. That is worded as in the other hosts."""
    code: object = 0
    output = result if isinstance(result, str) else ""
    if isinstance(result, dict):
        output = "\n".join(
            part for name in _OUTPUT_FIELDS if isinstance(part := result.get(name), str) and part
        )
        code = result.get("exitCodeV2") or result.get("exitCode")
    elif output.startswith(_EXIT) and _PRINTED in output:
        # As the model is shown it, between remarks on the shell.
        head, _, rest = output.partition(_PRINTED)
        code, output = head.removeprefix(_EXIT).strip(), rest.rpartition("\n```")[0]
    return (f"Exit code {code}\n{output}".rstrip(), True) if code and code != "0" else (output, False)
