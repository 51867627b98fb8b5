import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docmill.errors import UsageError
from docmill.events.messages import Hint, parse_message
from tests.support.queues import notification


@given(st.text(min_size=1))
def test_any_key_survives_every_envelope(key):
    plain = notification("raw", key)
    sns = json.dumps({"Type": "Notification", "Message": plain})
    bridge = json.dumps({"source": "aws.s3", "detail": json.loads(plain)["Records"][0]["s3"]})
    for body in plain, sns, bridge.encode():
        assert parse_message(body) == [Hint("raw", key)]


def test_the_test_event_asks_for_nothing():
    assert parse_message('{"Service": "Amazon S3", "Event": "s3:TestEvent"}') == []


@pytest.mark.parametrize(
    "body",
    [
        "secret",
        b"\xff secret",
        '["secret"]',
        '{"secret": 1}',
        '{"Records": "secret"}',
        '{"Records": [{"s3": {"bucket": {"name": 1}, "object": {"key": "secret"}}}]}',
        '{"Type": "Notification", "Message": 7}',
        '{"source": "aws.s3"}',
        '{"document_id": "a", "version": "secret"}',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param(notification("raw", "secret" * 200_000), id="large"),
    ],
)
def test_a_bad_message_is_refused_without_being_quoted(body):
    with pytest.raises(UsageError) as refusal:
        parse_message(body)
    assert "secret" not in str(refusal.value)
