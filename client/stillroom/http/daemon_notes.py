"""palace-daemon's routes that write."""

from typing import Any, TypeVar

from fastapi import APIRouter, Request
from pydantic import BaseModel, ValidationError

from stillroom.http import daemon_shapes as shapes
from stillroom.http.api import body_schema, json_object
from stillroom.http.gateway import Gateway
from stillroom.http.replies import Failure, Json, Refused
from stillroom.render import render
from stillroom_events.operations.base import first_problem

Body = TypeVar("Body", bound=BaseModel)
Drawer = dict[str, Any]
_PAGE = 1000


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter(tags=["palace-daemon"])

    @router.post("/memory", response_model=shapes.MemoryFiled, openapi_extra=body_schema(shapes.NewMemory))
    async def add_memory(request: Request) -> Json:
        """File a note."""
        new = await _body(request, shapes.NewMemory)
        note = await gateway.call(
            request, "remember", text=new.content, wing=new.wing, room=new.room or "notes"
        )
        return Json({"success": True, **note})

    @router.patch(
        "/memory/{drawer_id}",
        response_model=shapes.MemoryFiled,
        responses={409: {"model": Failure, "description": "The drawer is not a note."}},
        openapi_extra=body_schema(shapes.MemoryChange),
    )
    async def replace_memory(request: Request, drawer_id: str) -> Json:
        """File a changed note under a new id, then erase the old one. Other drawers are never changed."""
        change = await _body(request, shapes.MemoryChange)
        if not (change.content or change.wing or change.room):
            raise Refused(400, "give at least one of `content`, `wing` and `room`")
        return Json({"success": True, **await _replace(gateway, request, drawer_id, change)})

    @router.delete("/memory/{drawer_id}", response_model=shapes.MemoryDone)
    async def erase_memory(request: Request, drawer_id: str) -> Json:
        """Erase a drawer for good, or all the drawers of a note."""
        warnings = await _erase(gateway, request, await _parts(gateway, request, drawer_id))
        return Json({"success": True, "drawer_id": drawer_id, "warnings": warnings})

    @router.post("/mine", response_model=shapes.DaemonMined, openapi_extra=body_schema(shapes.DaemonMine))
    async def mine(request: Request) -> Json:
        """Import a folder that the owner allowed."""
        order = await _body(request, shapes.DaemonMine)
        mode = "convos" if order.mode == "convos" else "files"
        mined = await gateway.call(request, "mine", paths=[order.dir], wing=order.wing, mode=mode)
        unused = ["`limit` is not applied: every file was read"] if order.limit else []
        return Json(
            {
                "returncode": int(bool(mined["failed_files"])),
                "stdout": render("mine", mined),
                "stderr": "\n".join(mined["warnings"] + unused),
            }
        )

    return router


async def _body(request: Request, model: type[Body]) -> Body:
    try:
        return model.model_validate(await json_object(request))
    except ValidationError as error:
        raise Refused(422, f"bad argument {first_problem(error)}") from None


async def _replace(gateway: Gateway, request: Request, drawer_id: str, change: shapes.MemoryChange) -> Drawer:
    parts = await _parts(gateway, request, drawer_id)
    if not _is_note(parts[0]):
        raise Refused(409, "only a note can be replaced: other drawers are a record of what was said")
    note = await gateway.call(
        request,
        "remember",
        text=change.content or "".join(part["text"] for part in parts),
        wing=change.wing or parts[0]["wing"],
        room=change.room or parts[0]["room"],
    )
    if note["drawer_id"] != parts[0]["drawer_id"]:
        note["warnings"] += await _erase(gateway, request, parts)
    return note


async def _parts(gateway: Gateway, request: Request, drawer_id: str) -> list[Drawer]:
    """Return a drawer that is about to go, or if it is part of a note, all of that note's in order."""
    if request.state.access.read_only:
        raise Refused(403, "the key is read-only")

    async def listed(**page: int) -> dict[str, Any]:
        return await gateway.call(request, "drawers", around=drawer_id, **page)

    page = await listed(limit=1)
    if not _is_note(page["drawers"][0]):
        return list(page["drawers"])
    pages = [await listed(offset=start, limit=_PAGE) for start in range(0, page["total"], _PAGE)]
    return [part for page in pages for part in page["drawers"]]


async def _erase(gateway: Gateway, request: Request, parts: list[Drawer]) -> list[str]:
    erased = await gateway.call(request, "forget", drawer_ids=[part["drawer_id"] for part in parts], yes=True)
    return list(erased["warnings"])


def _is_note(drawer: Drawer) -> bool:
    # In a session, a drawer's neighbours are other entries.
    return bool(drawer["role"] == "note" and drawer["session_id"] is None)
