"""The web page's own files, and the pictures of documents' pages that it shows."""

from pathlib import Path
from uuid import UUID

from fastapi import APIRouter, HTTPException, Response

from docmill.errors import DocumentFault, PassingFault
from docmill.server.auth import Reading, RuntimeDep
from docmill.server.documents import visible
from docmill.server.rendering import page_png

RENDER_SECONDS = 20
FILES = {path.name: path for path in Path(__file__).with_name("page").iterdir()}
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    # Trusted types make the browser refuse any string that would be read as markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

router = APIRouter()


@router.get("/", include_in_schema=False)
def front_page() -> Response:
    return page_file("index.html")


@router.get("/page/{name}", include_in_schema=False)
def page_file(name: str) -> Response:
    if not (path := FILES.get(name)):
        raise HTTPException(404, "The page has no such file.")
    return Response(path.read_bytes(), headers=HEADERS, media_type=MEDIA_TYPES.get(path.suffix))


@router.get(
    "/api/v1/documents/{id}/pages/{n}",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
    tags=["documents"],
)
def page_picture(id: UUID, n: int, runtime: RuntimeDep, caller: Reading) -> Response:
    """A page of the live version of a PDF or a scan. Pages count from 1."""
    record = visible(runtime, caller, id)
    options = runtime.settings.parse_options
    try:
        png = record.sha256 and runtime.pool.run(
            RENDER_SECONDS, page_png, record.live_uri, record.sha256, n, options
        )
    except (DocumentFault, PassingFault):
        raise HTTPException(422, "This page is damaged, or too complex to draw.") from None
    if not png:
        raise HTTPException(
            404, "There is no picture of this page, or the file has changed since it was indexed."
        )
    return Response(png, headers={"Cache-Control": "no-store"}, media_type="image/png")
