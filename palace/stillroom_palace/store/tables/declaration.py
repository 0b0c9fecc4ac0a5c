"""What a feature says of each of its tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from stillroom_palace.model.entries import well_formed

Hash = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Count = Annotated[int, Field(ge=0, lt=2**62)]
Moment = Annotated[float, Field(gt=-3e10, lt=2.5e11)]
Plain = Annotated[str, AfterValidator(well_formed)]


class Nature(StrEnum):
    # What was said and done, and what it takes to file that exactly once. Only the store changes it.
    RECORD = "record"
    # Someone's word, which no palace could work out again. It is exported, and a rebuild keeps it.
    STATED = "stated"
    # Worked out from the other two. Any text in it must go with the drawer that it hangs on.
    DERIVED = "derived"


@dataclass(frozen=True)
class Export:
    """A table's rows as they travel between palaces. They name a drawer by `drawer_id`, never by its number."""

    type: str
    fields: Mapping[str, Any]
    order: str | None = None
    # For rows that are not simply the table's own: what follows FROM given `:wing`, and what follows INSERT INTO.
    source: str | None = None
    insert: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    nature: Nature
    # The columns that hold people's words. In a stated table, `forget` searches them and an import masks them.
    texts: tuple[str, ...] = ()
    export: Export | None = field(default=None, hash=False)
    # The column with the number of the drawer that a row hangs on.
    drawer: str | None = None
    # The column that dates a row.
    time: str | None = None
    # The column with a row's lasting id, by which an older export or snapshot cannot bring it back once forgotten.
    key: str | None = None
    # The condition for the derived rows of a stated table.
    derived_rows: str | None = None
    # A rebuild does not empty it: its owner renews it row by row, or it holds work that is still to do.
    outlasts_rebuild: bool = False
    # Its derived rows depend on their entry's time, speaker or marks, and go when those change.
    follows_marks: bool = False

    @property
    def wings(self) -> list[str]:
        return [name for name in ("wing", "to_wing") if self.export and name in self.export.fields]


def record(name: str, *texts: str, **more: Any) -> Table:
    return Table(name, Nature.RECORD, texts, **more)


def stated(name: str, *texts: str, export: Export, **more: Any) -> Table:
    return Table(name, Nature.STATED, texts, export, **more)


def derived(name: str, *texts: str, **more: Any) -> Table:
    return Table(name, Nature.DERIVED, texts, **more)
