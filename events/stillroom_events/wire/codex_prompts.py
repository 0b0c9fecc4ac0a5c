"""The user's request, out of the context that Codex's editor and desktop apps put before it."""

_HEADINGS = ("## My request:", "## My request for Codex:")


def request_in(prompt: str) -> str:
    lines = prompt.lstrip().splitlines(keepends=True)
    at = next((at for at, line in enumerate(lines) if line.startswith(_HEADINGS)), None)
    if at is None or (at and not _opens_context(lines[0].rstrip())):
        return prompt
    # Comments on a diff or a page are the user's own words.
    if any(line.startswith("# ") and line.rstrip().endswith("comments:") for line in lines[:at]):
        return prompt
    return "".join(lines[at:]).partition(":")[2].lstrip(" ").strip("\r\n")


def _opens_context(line: str) -> bool:
    return (line.startswith("# ") and line.endswith(":")) or (line.startswith("<") and "context" in line)
