from tests.support.site import eventually


def test_a_background_migration_outlives_its_command(site):
    site.write("a.md", "Heron.")
    site.ingest()
    log = site.mill.settings.home / "migrate.log"
    log.unlink(missing_ok=True)

    assert site.command("migrate", "--dimensions", 256, "--background").returncode == 0

    eventually(lambda: "256 dimensions" in log.read_text())
    assert "default: migrated" in log.read_text() and site.found("Heron") == ["a.md"]
