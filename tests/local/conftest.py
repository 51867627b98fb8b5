import pytest

from docmill.local import services
from docmill.local.home import prepare


@pytest.fixture(scope="module")
def make_home(tmp_path_factory):
    """Homes under pytest's private folder. They share downloads, and are stopped afterwards."""
    downloads = tmp_path_factory.getbasetemp() / "downloads"
    downloads.mkdir(exist_ok=True)
    homes = []

    def make(name="h"):
        home = tmp_path_factory.mktemp("local") / name
        prepare(home)
        (home / "cache").symlink_to(downloads)
        homes.append(home)
        return home

    yield make
    for home in homes:
        services.stop(home)
