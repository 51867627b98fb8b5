"""The HTTP service."""

from importlib.metadata import version

from fastapi import FastAPI

from docmill.runtime import Runtime
from docmill.server import contents, documents, events, health, pages, querying, review, uploads
from docmill.server.errors import Refusal, answer_errors
from docmill.server.limits import Guard, RateLimit

# `events` comes before `documents`, where "stream" would be taken for an id.
ROUTES = events, uploads, documents, contents, querying, health, review, pages


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPI(
        title="docmill",
        version=version("docmill"),
        docs_url=None,  # these two pages load their scripts from other hosts
        redoc_url=None,
        responses={"4XX": {"model": Refusal}, 422: {"model": Refusal}, 503: {"model": Refusal}},
    )
    app.state.runtime = runtime
    app.state.rate_limit = RateLimit(runtime.settings.requests_per_minute)
    app.add_middleware(Guard)
    answer_errors(app)
    for module in ROUTES:
        app.include_router(module.router)
    return app
