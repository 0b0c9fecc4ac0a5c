"""Wings that are not held here: ranking their shortlist with what this palace found, and opening a drawer."""

import glob
import os
import sqlite3
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from stillroom_events.exclusion import Exclusion
from stillroom_events.home import Home
from stillroom_events.operations.recall import Found, Hit, Opened, Search
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search import search as retrieval
from stillroom_palace.recall.search.ranking import Reranker
from stillroom_palace.sharing import holding, items, joining
from stillroom_palace.sharing.items import Item
from stillroom_palace.store import drawers, entries, wings
from stillroom_palace.store.database import read_meta, write_meta
from stillroom_palace.store.filing import Filing
from stillroom_palace.store.queries import shared

SCRATCH = "shortlists"


def searchable(db: sqlite3.Connection, listing: joining.Listing, exclude: Collection[str]) -> list[str]:
    """Return the server's wings that are neither held here nor the project of an excluded folder."""
    exclusion, held = Exclusion(list(exclude)), holding.held(db, ())
    named = [folder for pattern in exclude for folder in glob.glob(os.path.expanduser(pattern))]
    folders = [*named, *(inner for folder in named for inner in glob.glob(f"{glob.escape(folder)}/*/"))]
    closed = joining.excluded(db, exclusion) | {os.path.basename(f.rstrip("/")) for f in (*exclude, *folders)}
    remotes = [remote for wing in closed for remote in wings.remotes_by_wing(db).get(wing, [])]
    remotes += [remote for folder in folders for remote in joining.remotes_of(folder)]
    return [
        name
        for name, wing in listing.items()
        if not (wing.merged_into or name in held or name in closed or wing.has_any(remotes))
    ]


def ranked_with(
    palace: Palace,
    home: Home,
    request: Search,
    own: Found,
    shortlist: Mapping[str, list[Item]],
    embedder: Embedder | None,
    reranker: Reranker | None,
) -> Found:
    """File both in a palace that lasts for one search, so that the one ranking orders them."""
    with _scratch(home) as scratch, scratch.database.redoable():
        _fill(scratch, palace, own.results, shortlist)
        together = retrieval.search(scratch, request, None, embedder, reranker)
    # This palace knows what superseded its own drawers, so they keep their order in the places that they won.
    waiting, own_wings = iter(own.results), {hit.wing for hit in own.results} - set(shortlist)
    own_ids, hits = {hit.drawer_id for hit in own.results}, []
    for hit in together.results:
        if hit.wing not in own_wings and hit.drawer_id not in own_ids:
            hits.append(hit)
        elif mine := next(waiting, None):
            hits.append(mine.model_copy(update={"score": hit.score}))
    results = _fitting([*hits, *waiting], request)
    return own.model_copy(update={"results": results, "weak_match": own.weak_match and together.weak_match})


def opened(home: Home, drawer_id: str, around: Mapping[str, list[Item]], neighbours: int) -> Opened:
    with _scratch(home) as scratch, scratch.database.redoable(), scratch.filing() as filing:
        _file(filing, around)
        return drawers.with_neighbours(filing.db, drawer_id, neighbours)


@contextmanager
def _scratch(home: Home) -> Iterator[Palace]:
    with tempfile.TemporaryDirectory(dir=home.folder("run", SCRATCH)) as folder:
        Path(Home(folder).palace).write_bytes(_empty_palace())
        with closing(Palace(Home(folder))) as palace:
            yield palace
            palace.database.abandon()


@cache
def _empty_palace() -> bytes:
    """Making the tables takes longer than the ranking."""
    with tempfile.TemporaryDirectory() as folder:
        Palace(Home(folder)).close()
        return Path(Home(folder).palace).read_bytes()


def _fill(scratch: Palace, palace: Palace, own: list[Hit], shortlist: Mapping[str, list[Item]]) -> None:
    own_ids = {hit.drawer_id for hit in own}
    with palace.database.reading() as db, scratch.filing() as filing:
        write_meta(filing.db, "embedding_probe", read_meta(db, "embedding_probe") or "")
        for entry, wing in {shared.entry_of(db, hit.drawer_id): hit.wing for hit in own}.items():
            if entry:
                saved = (item := items.of_entry(db, "", entry)).saved()
                parts = zip(saved.drawer_ids, saved.drawers.items(), strict=True)
                saved.drawers = dict(part for drawer_id, part in parts if drawer_id in own_ids)
                if copy := saved.add(filing, wing):
                    items.take_vectors(filing, copy, item)
        _file(filing, shortlist)


def _file(filing: Filing, found: Mapping[str, list[Item]]) -> None:
    for wing, item in ((wing, item) for wing, own in found.items() for item in own):
        with suppress(ValueError):
            saved = item.saved()
            saved.author = item.author
            # One whose place is taken would get ids that the server does not know.
            if saved.is_known(filing.db) or entries.at(filing.db, bytes.fromhex(saved.slot), saved.nth):
                continue
            if entry := saved.add(filing, wing):
                items.take_vectors(filing, entry, item)


def _fitting(hits: list[Hit], request: Search) -> list[Hit]:
    if not (room := request.max_chars):
        return hits[: request.limit or retrieval.DEFAULT_LIMIT]
    fitting = []
    for hit in hits:
        if len(hit.text) <= room:
            fitting.append(hit)
            room -= len(hit.text)
    return fitting[: request.limit]
