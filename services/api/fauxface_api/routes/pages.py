"""Pages. They hold no data: their scripts call the same API as any other frontend."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

WEB = Path(__file__).parents[1] / "web"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    # The address may hold a recruitment id.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


class Assets(StaticFiles):
    """Checked on each visit, so that after an upgrade no browser mixes old modules with new."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


@router.get("/s/{slug}")
async def participant_page(slug: str) -> FileResponse:
    return FileResponse(WEB / "participant/index.html", headers=_HEADERS)


@router.get("/")
async def console() -> FileResponse:
    return FileResponse(WEB / "console/index.html", headers=_HEADERS)


@router.get("/docs")
async def reference() -> FileResponse:
    return FileResponse(WEB / "console/reference.html", headers=_HEADERS)
