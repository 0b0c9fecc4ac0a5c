"""What a palace holds besides drawers and could not work out again: facts, diaries, ratings and the like."""

import sqlite3
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, create_model

from stillroom_palace.knowledge.graph import entities, facts
from stillroom_palace.model.entries import Skip, storable
from stillroom_palace.store import former_wings
from stillroom_palace.store.filing import DUPLICATE, FORGOTTEN, Filing
from stillroom_palace.store.queries import record
from stillroom_palace.store.tables import uses as tables

# Those that the Markdown tree holds too, in comments.
IN_THE_TREE = ("project", "fact", "tunnel", "standing", "settlement")


def as_row(type: str, found: sqlite3.Row) -> dict[str, Any]:
    return {"type": type, **{name: found[name] for name in tables.exports()[type][1].fields}}


@dataclass(frozen=True)
class SavedRow:
    type: str
    values: dict[str, Any]

    def is_known(self, db: sqlite3.Connection) -> bool:
        table, _ = tables.exports()[self.type]
        if table.key is None or tables.is_erased(db, table.name, self.values):
            return True
        query = f"SELECT 1 FROM {table.name} WHERE {table.key} = :{table.key}"
        return db.execute(query, self.values).fetchone() is not None

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        """Add the row, unless the palace has its own word on the matter."""
        table, _ = tables.exports()[self.type]
        if tables.is_erased(filing.db, table.name, self.values):
            return Skip(FORGOTTEN)
        values = dict(self.values)
        for name in filter(values.get, table.wings):
            values[name] = former_wings.current(filing.db, wing_override or values[name])
        if self.type == "fact":
            subject, predicate, object = values["subject"], values["predicate"], values["object"]
            values["object"] = object = facts.masked_object(subject, predicate, object)
            values |= {"subject_id": entities.normalise(subject), "object_id": entities.normalise(object)}
            values["triple"] = facts.triple_of(values["wing"], subject, predicate, object)
        if not tables.add_exported(filing.db, self.type, values):
            return Skip(DUPLICATE)
        if self.type == "settlement":
            filing.db.execute("INSERT INTO unweighed (wing) VALUES (:wing)", values)
        elif self.type == "standing" and (drawer := record.number_of(filing.db, values["drawer_id"])):
            filing.touched.add(drawer)
        return None


def read(row: dict[str, Any]) -> SavedRow:
    """Raises `ValidationError` if the row does not have the fields of its type."""
    return SavedRow(row["type"], _model(row["type"]).model_validate(row).model_dump())


@cache
def _model(type: str) -> type[BaseModel]:
    table, export = tables.exports()[type]
    masked = AfterValidator(lambda text: text and storable(text))
    fields: dict[str, Any] = {
        name: (Annotated[kind, masked] if name in table.texts else kind, ...)
        for name, kind in export.fields.items()
    }
    return create_model(type, **fields)
