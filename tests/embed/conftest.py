import pytest

from docmill.embed import load_embedder
from docmill.settings import Settings
from tests.support.openai_standin import OpenAIStandIn


@pytest.fixture
def api(monkeypatch):
    with OpenAIStandIn() as standin:
        monkeypatch.setenv("OPENAI_BASE_URL", standin.url)
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", standin.endpoint)
        for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield standin


@pytest.fixture
def remote(api, tmp_path):
    def load(name="openai:text-embedding-3-small", dimensions=None, **settings):
        return load_embedder(name, dimensions, Settings(home=tmp_path, **settings))

    return load
