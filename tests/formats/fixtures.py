"""The homes that earlier versions left. `format-1-early` is from before format 1 gained its last tables."""

import tarfile
from pathlib import Path

from stillroom_events import PALACE_FORMAT

FORMATS = [str(number) for number in range(1, PALACE_FORMAT + 1)]


def unpack(name, root):
    with tarfile.open(Path(__file__).with_name(f"format-{name}.tar.xz")) as archive:
        for member in archive:
            (root / member.name).parent.mkdir(parents=True, exist_ok=True)
            (root / member.name).write_bytes(archive.extractfile(member).read())
