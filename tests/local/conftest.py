import pytest

from docmill.local import services


@pytest.fixture(scope="module")
def make_home(new_home):
    """Its homes are stopped afterwards."""
    homes = []

    def make(name="h"):
        homes.append(new_home(name))
        return homes[-1]

    yield make
    for home in homes:
        services.stop(home)
