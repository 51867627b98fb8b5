"""The manual agrees with the code, and its links lead somewhere."""

import inspect
import re
from pathlib import Path
from types import SimpleNamespace

from typer.main import get_command

from docmill import Docmill, Settings
from docmill.cli.commands import app
from docmill.server.app import create_app

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))
SHARED_OPTIONS = {"--tenant", "--role", "--json"}


def read(page):
    return (ROOT / "docs" / page).read_text()


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def options_by_command():
    for name, command in get_command(app).commands.items():
        leaves = getattr(command, "commands", {name: command}).values()
        shown = (p for leaf in leaves for p in leaf.params if not getattr(p, "hidden", False))
        yield name, {flag for p in shown for flag in p.opts if flag.startswith("-")}


def test_links_resolve_and_the_readme_lists_every_page():
    broken = [
        (page.name, target.name, anchor)
        for page in [README, *PAGES]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken
    assert not set(PAGES) - {target for target, _ in links(README)}


def test_each_setting_has_one_row_with_its_default():
    rows = re.findall(r"^\| `([A-Z_]+)` \| (.+?) \|", read("settings.md"), flags=re.M)
    assert sorted(name.lower() for name, _ in rows) == sorted(Settings.model_fields)
    for name, shown in rows:
        default = Settings.model_fields[name.lower()].default
        if isinstance(default, str | int | float):
            assert re.sub("[`,]", "", shown) == str(default).lower(), name


def test_each_command_has_a_section_with_its_options():
    sections = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", read("cli.md"), flags=re.M | re.S))
    commands = dict(options_by_command())
    assert sections.keys() == commands.keys()
    for name, options in commands.items():
        documented = set(re.findall(r"`(--?[a-z][a-z-]*)", sections[name]))
        assert documented - SHARED_OPTIONS == options - SHARED_OPTIONS, name


def test_each_method_has_one_row_with_its_arguments():
    rows = re.findall(r"^\| `(\w+)\((.*?)\)` \|(.*?)\|", read("python.md"), flags=re.M)
    assert sorted(name for name, _, _ in rows) == [n for n in dir(Docmill) if n[0] != "_"]
    for name, positional, keywords in rows:
        arguments = set(inspect.signature(getattr(Docmill, name)).parameters) - {"self", "tenant"}
        assert set(re.findall(r"\w+", f"{positional} {keywords}")) == arguments, name


def test_each_route_has_one_row():
    paths = create_app(SimpleNamespace(settings=Settings())).openapi()["paths"]
    routes = [
        f"{method.upper()} {path.removeprefix('/api/v1')}"
        for path, methods in paths.items()
        for method in methods
    ]
    rows = re.findall(r"^\| `([A-Z]+ /\S+)` \|", read("http.md"), flags=re.M)
    assert sorted(rows) == sorted(routes)
