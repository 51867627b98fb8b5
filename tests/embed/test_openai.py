import socket
import time
import traceback
from email.utils import formatdate

import numpy as np
import pytest
import tokenizers

from docmill.embed.base import BadVectors
from docmill.errors import DocumentFault, Outage, PassingFault, Refused, Throttled
from tests.support.openai_standin import bag_of_words

SECRET = "merger with Initech"


@pytest.mark.parametrize(("asked", "width"), [(None, 3072), (256, 256)])
def test_dimensions(remote, asked, width):
    vectors = remote("openai:text-embedding-3-large", asked).embed(["a cat", "<|endoftext|>"])
    assert np.allclose(vectors, [bag_of_words(text, width) for text in ("a cat", "endoftext")])


def test_azure_uses_its_own_variables(api, remote, monkeypatch):
    with pytest.raises(Refused, match="AZURE_OPENAI_API_KEY"):
        remote("azure:text-embedding-ada-002").embed(["cat"])
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    api.key = "azure-key"
    assert remote("azure:text-embedding-ada-002").embed(["cat"]).shape == (1, 1536)
    assert api.requests[0].path.startswith("/openai/deployments/text-embedding-ada-002/")


@pytest.mark.parametrize(
    ("status", "fields", "kind"),
    [
        *((status, {}, PassingFault) for status in (408, 409, 500, 503)),
        *((status, {}, Refused) for status in (401, 403, 404)),
        *((status, {}, DocumentFault) for status in (400, 413)),
        (429, {}, Throttled),
        (429, {"type": "insufficient_quota"}, Refused),
        (400, {"param": "model"}, Refused),
        (400, {"message": "invalid model ID"}, Refused),
    ],
)
def test_each_failure_has_its_kind_after_one_request_and_no_echo(api, remote, status, fields, kind):
    api.fail_next(status, body={"error": {"message": f"Cannot embed {SECRET}", **fields}})
    with pytest.raises(kind) as caught:
        remote().embed([SECRET])
    assert len(api.requests) == 1
    assert "Initech" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("name", "dimensions", "text", "kind", "cause"),
    [
        ("text-embedding-ada-002", 256, "cat", Refused, "dimensions"),
        ("text-embedding-3-small", 2000, "cat", Refused, "dimensions"),
        ("no-such-model", None, "cat", Refused, "no such model"),
        pytest.param(
            "text-embedding-3-small", None, "cat " * 9000, DocumentFault, "large", id="long"
        ),
    ],
)
def test_the_vendors_limits_name_their_cause(remote, name, dimensions, text, kind, cause):
    with pytest.raises(kind, match=cause):
        remote(f"openai:{name}", dimensions).embed([text])


def test_no_connection_is_an_outage(remote, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        with pytest.raises(Outage, match="Cannot connect"):
            remote().embed(["cat"])


def test_retry_after_is_read_in_each_spelling(api, remote):
    def wait(headers):
        api.fail_next(429, headers=headers)
        with pytest.raises(Throttled) as caught:
            remote().embed(["cat"])
        return caught.value.retry_after

    assert wait({"retry-after-ms": "1500", "Retry-After": "9"}) == 1.5
    assert wait({"Retry-After": "9"}) == 9
    assert 3000 < wait({"Retry-After": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert wait({"Retry-After": "soon"}) is None


def answer(*rows):
    return {"data": [{"index": index, "embedding": row} for index, row in enumerate(rows)][::-1]}


def test_plain_numbers_are_put_in_order_and_normalised(api, remote):
    api.fail_next(200, times=2, body=answer([3, 4], [0, 2]))
    assert np.allclose(remote().embed(["a", "b"]), [[0.6, 0.8], [0, 1]])
    with pytest.raises(Refused, match="ignored dimensions"):
        remote(dimensions=8).embed(["a", "b"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (answer([1, 0]), "1 vectors for 2"),
        (answer([1, 0], [0, 0]), "zero"),
        (answer([1, 0], [float("nan"), 1]), "NaN"),
        (answer([1, 0], [1]), "shapes"),
        ("<html>Sign in</html>", "not a list"),
    ],
)
def test_unusable_answers_are_rejected(api, remote, body, cause):
    api.fail_next(200, body=body)
    with pytest.raises(BadVectors, match=cause):
        remote().embed(["a", "b"])


def test_a_query_is_cut_to_the_window(api, remote):
    remote(embedder_max_tokens=40).embed(["cat " * 9000, "cat \ud800"], query=True)
    assert api.inputs == ["cat " * 40, "cat ?"]


def test_the_estimate_sees_that_digits_and_cjk_are_dense(remote):
    texts = ["the cat sat on the mat", "1,234,567 89", "東京都の人口"]
    assert remote().tokenizer.count(texts) == [6, 8, 9]


def test_a_named_tokenizer_replaces_the_estimate(remote, tmp_path):
    file = tmp_path / "tokenizer.json"
    tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0}, [])).save(file)
    named = remote(tokenizer=str(file)).tokenizer
    assert named.count(["aaaaa"]) == [5]
    assert named.id != remote().tokenizer.id
