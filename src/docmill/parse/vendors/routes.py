"""Which files, and which of their pages, the `parsers` setting sends to which back end."""

import pkgutil
from collections.abc import Mapping
from typing import NamedTuple, cast

from docmill import plugins
from docmill.errors import UsageError
from docmill.parse.formats import PARSERS
from docmill.parse.vendors.base import Vendor
from docmill.settings import Settings

BACK_ENDS = {
    "textract": "docmill.parse.vendors.textract:Textract",
    "azure": "docmill.parse.vendors.azure:DocumentIntelligence",
    "llamaparse": "docmill.parse.vendors.llamaparse:LlamaParse",
    "marker": "docmill.parse.vendors.marker:Marker",
    "mineru": "docmill.parse.vendors.mineru:MinerU",
}
PAGE_RULES = ("low_confidence", "scanned")
PAGED = ("pdf", "image")
PLACES = ("url", "staging")


class Route(NamedTuple):
    name: str
    options: Mapping[str, str]
    pages: str = "all"
    """Or one of `PAGE_RULES`."""

    @property
    def recipe(self) -> tuple[str, dict[str, str]]:
        """What decides the answer to an upload."""
        return self.name, {k: v for k, v in self.options.items() if k not in PLACES}

    def vendor(self) -> Vendor:
        return _class_of(self.name)(self.options)


def routes_of(settings: Settings) -> dict[str, Route]:
    """By suffix. A format that is named goes whole, whatever the rules for pages say."""
    chosen = {key.lower().lstrip("."): name.lower() for key, name in settings.parsers.items()}
    if set(PAGE_RULES) <= chosen.keys():
        raise UsageError("parsers: scanned includes low_confidence. Name only one of them.")
    options = {name.lower(): given for name, given in settings.parser_options.items()}
    routes: dict[str, Route] = {}
    for key in sorted(chosen, key=lambda key: (key not in PAGE_RULES, f".{key}" in PARSERS)):
        kind, given = _class_of(name := chosen[key]), options.get(name, {})
        if unknown := sorted(given.keys() - kind.defaults.keys()):
            known = ", ".join(kind.defaults) or "none"
            raise UsageError(f"parser_options: {name} has no {unknown[0]}. Its options: {known}.")
        formats = PAGED if key in PAGE_RULES else [key]
        wanted = {s for s, parser in PARSERS.items() if parser in formats or s == f".{key}"}
        if not (suffixes := wanted & kind.suffixes):
            readable = ", ".join(sorted(suffix[1:] for suffix in kind.suffixes & PARSERS.keys()))
            raise UsageError(
                f"parsers: {name} cannot be used for {key!r}. "
                f"Name one of {readable}, {' or '.join(PAGE_RULES)}."
            )
        route = Route(name, {**kind.defaults, **given}, key if key in PAGE_RULES else "all")
        routes |= dict.fromkeys(suffixes, route)
    return routes


def _class_of(name: str) -> type[Vendor]:
    if name in BACK_ENDS:
        return cast(type[Vendor], pkgutil.resolve_name(BACK_ENDS[name]))
    added = [offer for offer in plugins.offered(plugins.PARSERS) if offer[0] != "."]
    if name not in added:
        known = ", ".join([*BACK_ENDS, *added])
        raise UsageError(f"parsers: {name!r} names no back end. Use one of {known}.")
    return cast(type[Vendor], plugins.load(plugins.PARSERS, name))
