import os
from contextlib import closing, nullcontext

import numpy as np
import pytest

from docmill.embed import load_embedder
from docmill.embed.sending import Sender
from docmill.errors import DocumentFault, Outage, PassingFault, Refused, Throttled, UsageError
from docmill.settings import Settings
from tests.support.bedrock_standin import MODEL, BedrockStandIn
from tests.support.openai_standin import bag_of_words


@pytest.fixture
def aws(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with BedrockStandIn() as standin:
        variables = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": standin.url,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield standin


@pytest.fixture
def titan(aws, tmp_path):
    def load(model=MODEL, dimensions=None):
        settings = Settings(home=tmp_path, embed_concurrency=1, embed_requests_per_minute=60_000)
        return load_embedder(f"bedrock:{model}", dimensions, settings)

    return load


def test_dimensions(titan):
    assert np.allclose(titan().embed(["cat"], query=True), [bag_of_words("cat", 1024)])
    assert titan(dimensions=256).embed(["cat", "dog"]).shape == (2, 256)
    with pytest.raises(UsageError, match="256, 512 or 1024"):
        titan(dimensions=384)


def test_each_code_has_its_kind_after_one_request_and_no_echo(aws, titan):
    kinds = {
        "ThrottlingException": Throttled,
        "ModelNotReadyException": Throttled,
        "ServiceQuotaExceededException": Throttled,
        "ModelTimeoutException": PassingFault,
        "ModelErrorException": PassingFault,
        "InternalServerException": PassingFault,
        "ServiceUnavailableException": PassingFault,
        "AccessDeniedException": Refused,
        "ResourceNotFoundException": Refused,
    }
    aws.failures, embedder = dict(enumerate(kinds, 1)), titan()
    for code, kind in kinds.items():
        with pytest.raises(kind, match=code) as caught:
            embedder.embed(["secret"])
        assert "secret" not in str(caught.value)
    assert aws.requests == len(kinds)


def test_a_long_text_is_the_documents_fault_but_a_wrong_model_is_not(titan):
    with pytest.raises(DocumentFault, match="too large"):
        titan().embed(["cat " * 13_000])
    with pytest.raises(Refused, match="Titan Text v2"):
        titan("amazon.titan-mistyped").embed(["cat"])


def test_no_connection_and_no_region_spend_no_attempts(aws, titan, monkeypatch):
    aws.__exit__()
    with pytest.raises(Outage, match="connect"):
        titan().embed(["cat"])
    monkeypatch.delenv("AWS_REGION")
    with pytest.raises(Refused, match="AWS_REGION"):
        titan().embed(["cat"])


def test_a_slot_serves_many_requests_and_throttling_midway_repeats_none(aws, titan):
    texts, slots = [f"w{number}" for number in range(32)], []
    aws.failures = {5: "ThrottlingException"}
    with closing(Sender(titan(), lambda: nullcontext(slots.append(1)))) as sender:
        found = {i: row for batch in sender.send(texts) for i, row in zip(*batch, strict=True)}
    assert all(np.allclose(found[i], bag_of_words(text, 1024)) for i, text in enumerate(texts))
    assert (aws.inputs, len(slots)) == (texts, 3)


def test_what_a_batch_paid_for_arrives_before_its_failure(aws, titan):
    aws.failures = {3: "InternalServerException"}
    with closing(Sender(titan())) as sender:
        sending = sender.send(["a", "b", "c", "d"])
        assert next(sending)[0] == [0, 1]
        with pytest.raises(PassingFault):
            next(sending)
