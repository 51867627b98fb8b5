import pytest

from docmill.runtime import Runtime
from tests.support.object_stores import azurite, bucket, container, minio  # noqa: F401


@pytest.fixture
def configure(site):
    """Gives the site these sources, and returns a runtime with the same settings."""

    def configure(*sources, **settings):
        runtime = Runtime(site.with_settings(sources=list(sources), **settings).settings)
        site.callback(runtime.close)
        return runtime

    return configure
