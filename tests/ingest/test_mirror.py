import os
import shutil

import pytest

from docmill.errors import NotFound, UsageError
from docmill.storage import folder
from tests.support.pdfs import make_pdf, paragraph


def test_a_deleted_file_leaves_search(site):
    site.write("kept.md", "Heron.")
    gone = site.write("sub/gone.md", "Pelican.")
    site.ingest()
    gone.unlink()
    assert site.ingest().removed == 1
    assert site.found("Pelican") == [] and list(site.documents()) == ["kept.md"]


def test_a_corrupt_replacement_fails_alone_and_the_old_version_answers(site):
    site.write("report.pdf", make_pdf(paragraph("Pelican numbers rose this year.")))
    site.ingest()
    site.write("report.pdf", b"%PDF-1.7 and then nothing of use")
    site.write("new.md", "Heron.")

    result = site.command("ingest", site.folder)

    assert result.returncode == 1
    document = site.documents()["report.pdf"]
    assert f"report.pdf: {document.error}" in result.stdout and "damaged" in document.error
    assert (document.status, document.version, document.live_version) == ("FAILED", 2, 1)
    assert (site.found("Pelican"), site.found("Heron")) == (["report.pdf"], ["new.md"])

    shutil.copy(site.folder / "report.pdf", site.folder / "copy.pdf")
    again = site.ingest()
    assert (again.failed, again.parsed) == (2, 0)


def test_hidden_files_are_ignored_and_others_are_reported(site, tmp_path):
    (tmp_path / "outside.md").write_text("Secret.")
    for name in "a.md", ".hidden.md", ".git/config.md", "~$lock.docx", "tool.exe":
        site.write(name, "Text.")
    (site.folder / "link.md").symlink_to(tmp_path / "outside.md")
    (site.folder / "up").symlink_to(tmp_path)
    os.mkfifo(site.folder / "pipe.md")

    report = site.ingest()

    assert (report.seen, report.indexed, report.skipped) == (4, 1, 3)
    assert {skip.document for skip in report.skips} == {"tool.exe", "link.md", "up"}

    assert site.mill.ingest(site.folder / "~$lock.docx", site.folder / ".hidden.md").seen == 1
    assert site.ingest().unchanged == 2
    (site.folder / ".hidden.md").unlink()
    assert site.ingest().removed == 1


def test_the_store_is_never_ingested(site):
    site.with_settings(store=site.folder / "store")
    site.write("a.md", "Text.")
    site.ingest()
    assert site.ingest().seen == 1
    with pytest.raises(UsageError, match="own home or store"):
        site.ingest("store")


def test_awkward_names(site, monkeypatch):
    names = ["a b+c%20d.md", "e\u0301/{x}[1]*.md", "~it's; DROP.md", os.fsdecode(b"latin-\xe9.md")]
    for name in names:
        site.write(name, "Pelican.")
    assert site.ingest().indexed == 4
    assert site.found("Pelican") == sorted([*names[:3], "latin-\ufffd.md"])
    assert site.ingest().unchanged == 4

    monkeypatch.chdir(site.folder)
    assert site.mill.ingest(*names).unchanged == 4
    composed = "é/{x}[1]*.md"
    assert all(site.mill.show(name).blocks for name in [*names, composed])
    for only in {"path": "./é/"}, {"documents": [composed]}:
        assert site.found("Pelican", **only) == [names[1]]
    assert site.mill.purge(composed) == [names[1]]
    (site.folder / "loop").symlink_to("loop")
    for name in "loop", "x" * 300:
        with pytest.raises(NotFound):
            site.mill.show(name)
        with pytest.raises(UsageError, match="does not exist"):
            site.mill.ingest(name)


def test_an_empty_or_missing_source_removes_nothing(site):
    site.write("a.md", "Pelican.")
    site.ingest()
    shutil.rmtree(site.folder)
    with pytest.raises(UsageError, match="does not exist"):
        site.ingest()
    site.folder.mkdir()
    report = site.ingest()
    assert (report.removed, report.withheld, site.found("Pelican")) == (0, 1, ["a.md"])
    assert site.ingest(allow_empty=True).removed == 1
    assert site.found("Pelican") == []


def test_a_source_that_is_renamed_or_gone_for_good_leaves_search(site):
    site.write("old/a.md", "Pelican.")
    site.ingest("old")
    (site.folder / "old").rename(site.folder / "new")
    assert site.ingest("new").removed == 1
    shutil.rmtree(site.folder / "new")
    with pytest.raises(UsageError, match="does not exist"):
        site.ingest("mistyped", allow_empty=True)
    assert site.ingest("new", allow_empty=True).removed == 1 and site.documents() == {}


def test_a_partly_listed_source_removes_nothing(site, monkeypatch):
    site.write("a.md", "Heron.")
    site.write("closed/b.md", "Pelican.")
    site.ingest()
    scandir = os.scandir

    def refusing(path):  # the tests may run as root, whom no permission stops
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(folder.os, "scandir", refusing)
    report = site.ingest(allow_empty=True)
    assert (report.removed, report.withheld, len(report.unlisted)) == (0, 1, 1)
    assert site.found("Pelican") == ["closed/b.md"]


def test_a_folder_does_not_own_its_namesakes(site):
    site.write("docs/a.md", "Heron.")
    site.write("docs-old/b.md", "Pelican.")
    site.ingest("docs-old")
    assert site.ingest("docs").removed == 0
    assert site.found("Pelican") == ["b.md"]


def test_ingesting_one_file_of_a_source_keeps_its_name(site):
    site.write("sub/a.md", "Heron.")
    site.ingest()
    site.write("sub/a.md", "Pelican.")
    assert site.ingest("sub/a.md").indexed == 1
    assert site.found("Pelican") == ["sub/a.md"]


def test_rm_lasts_until_a_restore(site):
    site.write("a.md", "Pelican.")
    site.ingest()
    site.mill.rm("a.md")
    assert site.found("Pelican") == []
    assert site.ingest().skipped == 1 and site.found("Pelican") == []
    report = site.ingest(restore=True)
    assert (report.indexed, report.embedded, site.found("Pelican")) == (1, 0, ["a.md"])


def test_a_name_must_fit_exactly_one_document(site):
    site.write("x/a.md", "One.")
    path = site.write("y/a.md", "Two.")
    site.ingest()
    with pytest.raises(UsageError, match="fits 2 documents"):
        site.mill.rm("a.md")
    with pytest.raises(NotFound):
        site.mill.rm("x/a.md", "b.md")
    assert len(site.documents()) == 2
    its_id = site.documents()["y/a.md"].id
    for name in "y/a.md", path, path.as_uri(), its_id:
        assert site.mill.show(name).blocks[0].text == "Two."
    assert [hit.text for hit in site.mill.search("One", documents=[its_id]).hits] == ["Two."]


def test_unset_settings_follow_the_index_and_another_model_is_an_error(site, monkeypatch):
    site.write("a.md", "Heron.")
    site.ingest()
    site.write("b.md", "Pelican.")
    site.with_settings(embedder="openai:text-embedding-3-large")
    with pytest.raises(UsageError, match="docmill migrate"):
        site.ingest()
    monkeypatch.delenv("DOCMILL_EMBEDDER")
    site.with_settings()
    assert site.ingest().embedded == 1 and site.embedder.inputs[-1] == "Pelican."


def test_a_mistyped_model_does_not_bind_an_empty_index(site):
    site.write("a.md", "Pelican.")
    site.with_settings(embedder="openai:no-such-model")
    assert site.ingest().paused
    site.with_settings()
    assert site.ingest().indexed == 1


def test_a_failed_file_is_tried_again_when_a_limit_is_raised(site):
    site.write("a.pdf", make_pdf(paragraph("One page."), paragraph("Another page.")))
    site.write("b.md", "Text.")
    site.with_settings(max_pages=1)
    assert site.ingest().failed == 1
    site.with_settings()
    assert site.ingest().indexed == 1
    assert [d.document for d in site.documents().values() if d.outdated] == ["b.md"]
    assert site.ingest(refresh=True).indexed == 1
    assert not any(document.outdated for document in site.documents().values())


def test_an_oversized_file_is_refused_unread(site):
    os.truncate(site.write("huge.txt", ""), 2**40)
    assert "DOCMILL_MAX_FILE_MB" in site.ingest().failures[0].cause
