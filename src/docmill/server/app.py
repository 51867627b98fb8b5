"""The HTTP service."""

from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from fastapi import FastAPI

from docmill.runtime import Runtime
from docmill.server.errors import Refusal, answer_errors
from docmill.server.limits import Guard, RateLimit

# `events` comes before `documents`, where "stream" would be taken for an id.
ROUTERS = "events", "uploads", "documents", "contents", "querying", "health", "review", "pages"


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
    for name in ROUTERS:
        if find_spec(f"docmill.server.{name}"):
            app.include_router(import_module(f"docmill.server.{name}").router)
    return app
