"""The reader of a host whose sessions the worker picks up when no hook has reported them."""

from pathlib import Path

from stillroom_palace.transfer.reading.base import Source


class WatchedSource(Source):
    """Each session is a `.jsonl` file that only grows, in a folder with other sessions."""

    def subagents(self, transcript: Path) -> list[Path]:
        """Return the transcripts of a session's subagents, where they lie in another folder."""
        return []
