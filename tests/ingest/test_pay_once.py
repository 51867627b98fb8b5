import os
import shutil
import subprocess
import sys

from tests.support.site import prose


def cost(report):
    return report.parsed, report.embedded


def test_running_again_costs_nothing_and_starts_no_run(site):
    site.write("a.md", prose(1, 30))
    first = site.ingest()
    assert cost(first) == (1, len(site.embedder.inputs)) and first.embedded > 3

    again = site.ingest()
    assert (again.unchanged, again.indexed, cost(again), again.run_url) == (1, 0, (0, 0), None)
    assert len(site.embedder.inputs) == first.embedded


def test_an_unchanged_run_imports_neither_prefect_nor_a_model(site):
    site.write("a.md", "Some text.")
    site.ingest()
    script = (
        f"import sys, docmill; assert docmill.Docmill().ingest({str(site.folder)!r}).unchanged;"
        "print(*{'prefect', 'great_expectations', 'numpy', 'openai', 'pymupdf'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_rename_a_copy_and_a_touch_cost_nothing(site):
    original = site.write("a.md", "# Title\n\nPelican. " + prose(1, 10))
    touched = site.write("b.md", prose(2))
    site.ingest()
    sent = len(site.embedder.inputs)

    shutil.copy(original, site.folder / "copy.md")
    original.rename(site.folder / "renamed.MD")
    os.utime(touched, (1, 1))
    report = site.ingest()

    assert (report.indexed, report.removed, report.unchanged) == (2, 1, 1)
    assert cost(report) == (0, 0) and len(site.embedder.inputs) == sent
    assert site.found("Pelican") == ["copy.md", "renamed.MD"]


def test_an_edit_near_the_top_embeds_a_few_blocks(site):
    paragraphs = prose(3, 400).split("\n\n")
    site.write("long.txt", "\n\n".join(paragraphs))
    assert site.ingest().embedded > 50

    paragraphs[2] += " Pelicans were added to this paragraph at a later date."
    site.write("long.txt", "\n\n".join(paragraphs))
    report = site.ingest()

    assert report.parsed == 1 and 1 <= report.embedded <= 3
    assert site.found("Pelicans") == ["long.txt"]


def test_an_edit_that_keeps_size_and_mtime_is_noticed(site):
    path = site.write("a.md", "Alpha text.")
    site.ingest()
    before = path.stat()
    path.write_text("Omega text.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert site.ingest().indexed == 1
    assert (site.found("Alpha"), site.found("Omega")) == ([], ["a.md"])


def test_a_revert_is_a_new_version_that_costs_nothing(site):
    for text in "Alpha text.", "Omega text.", "Alpha text.":
        site.write("a.md", text)
        report = site.ingest()
    assert cost(report) == (0, 0)
    assert [(b.text, b.version) for b in site.blocks()] == [("Alpha text.", 3)]


def test_a_text_is_embedded_once_for_each_tenant(site):
    for number in range(600):  # several groups, which run side by side
        site.write(f"{number}.md", f"# Notice\n\nThe same words.\n\n# Own\n\nMemo {number}.")
    site.ingest()
    assert len(site.embedder.inputs) == len(set(site.embedder.inputs)) == 601
    assert site.ingest(tenant="other").embedded == 601


def test_the_same_model_at_a_new_address_embeds_nothing(site, monkeypatch):
    original = site.write("a.md", prose(1, 5))
    site.ingest()
    monkeypatch.setenv("OPENAI_BASE_URL", site.embedder.url.replace("127.0.0.1", "localhost"))
    site.with_settings()
    shutil.copy(original, site.folder / "b.md")
    report = site.ingest()
    assert (report.indexed, report.embedded) == (1, 0)


def test_a_cache_hit_counts_only_if_its_objects_exist(site):
    original = site.write("a.md", "Pelican text.")
    site.ingest()
    for stored in site.folder.parent.glob("store/*/content/*/*"):
        stored.unlink()
    original.rename(site.folder / "b.md")

    assert cost(site.ingest()) == (1, 0)
    assert site.found("Pelican") == ["b.md"]
