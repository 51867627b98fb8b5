import asyncio
import json
import shutil
from pathlib import Path

import pytest

import docmill
from docmill import cli

EXAMPLES = Path(__file__).parents[2] / "examples"
HIT = "id uri document version type text heading_path page_start page_end boxes score"


def test_the_public_surface():
    assert docmill.__all__ == ["Docmill", "DocmillError", "Settings"]


def test_ctrl_c_is_quiet_even_inside_another_error(monkeypatch):
    def interrupted():
        raise ValueError from KeyboardInterrupt()

    monkeypatch.setattr(cli, "_run", interrupted)
    with pytest.raises(SystemExit, match="130"):
        cli.main()


def test_the_settings_file_as_an_editor_saves_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docmill.toml").write_text("max_pages = 7 # é", "utf-8-sig")
    assert docmill.Docmill().settings.max_pages == 7
    Path("docmill.toml").write_text("max_pages = 7 # é", "cp1252")
    with pytest.raises(docmill.DocmillError, match="UTF-8"):
        docmill.Docmill()


def test_a_home_of_an_unknown_user_is_a_wrong_setting():
    with pytest.raises(docmill.DocmillError, match=r"home: .*unknown user"):
        docmill.Docmill(home="~no-such-user/docmill")


def test_ingest_works_inside_an_event_loop(site):
    async def notebook():
        return site.ingest()

    site.write("a.md", "Text.")
    assert asyncio.run(notebook()).indexed == 1


def test_a_tour_of_the_examples(site):
    shutil.copytree(EXAMPLES, site.folder, dirs_exist_ok=True)
    status, report = site.json("ingest", site.folder)
    assert status == 0 and report["seen"] == report["indexed"] == report["parsed"] == 5

    lines = site.command("search", "-", "--json", "-k", 2, stdin="E4012\n\nindemnity\n").stdout
    first, blank, last = (json.loads(line)["hits"] for line in lines.splitlines())
    assert set(HIT.split()) <= set(first[0]) and first[0]["page_start"] is None
    assert (len(first), blank, last[0]["page_start"]) == (2, [], 2)
    shown = site.command("search", "indemnity", "-k", 1).stdout
    assert "contracts/scanning-rfp.pdf, page 2" in shown and "> 4. Insurance" in shown

    assert site.json("show", "leave-policy.md")[1]["blocks"][1]["heading_path"][1] == "Annual leave"
    assert site.json("rm", "leave-policy.md") == (0, {"removed": ["policies/leave-policy.md"]})
    assert len(site.json("status")[1]["documents"]) == 4
    assert site.command("doctor").returncode == 0


def test_what_cannot_be_done_exits_2_with_one_line(site, monkeypatch):
    def refusal(*arguments):
        result = site.command(*arguments)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        return result.stderr

    assert "does not exist" in refusal("ingest", site.folder / "absent")
    assert "has no document" in refusal("show", "absent.md")
    monkeypatch.setenv("DOCMILL_DATABASE_URL", f"postgresql://user:hunter2@/db?host={site.folder}")
    assert "hunter2" not in refusal("status")
    monkeypatch.setenv("DOCMILL_WORKERS", "many")
    assert "workers" in refusal("status")


def test_a_prefect_server_that_refuses_is_named(site, monkeypatch):
    site.write("a.md", "Text.")
    site.ingest(tenant="other")
    url = site.mill.status().prefect_url
    monkeypatch.setenv("PREFECT_API_URL", f"{url}/api")  # but not its password
    result = site.command("ingest", site.folder)
    assert result.returncode == 2 and f"Prefect server at {url}" in result.stderr


def test_a_document_cannot_steer_the_terminal(site):
    site.write("\x1b[2Ja.md", "Pelican.")
    site.ingest()
    assert "\x1b" not in site.command("search", "Pelican").stdout


def test_parse_needs_no_services_and_overwrites_nothing(site, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCMILL_HOME", str(tmp_path / "unused"))
    for name in "a.md", "b.txt", "b.json", "c.txt":
        site.write(name, f'"{name}"')
    site.write("bad.docx", "not a zip")
    (tmp_path / "link.txt").symlink_to(site.folder / "c.txt")

    result = site.command("parse", site.folder, tmp_path / "link.txt", "--out", site.folder)

    assert result.returncode == 1 and "bad.docx" in result.stderr
    written = {path.name for path in site.folder.glob("*.md")}
    assert written == {"a.md", "a.md.md", "b.txt.md", "b.json.md", "c.md", "link.md"}
    assert (site.folder / "a.md").read_text() == '"a.md"'
    assert site.command("parse", site.folder / "c.txt", "--format", "text").stdout == '"c.txt"\n'
    assert not (tmp_path / "unused").exists()
