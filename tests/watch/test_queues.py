import json

import pika
import pytest

from docmill.errors import Outage, Refused, UsageError
from tests.support.processes import free_ports
from tests.support.queues import SqsQueue, notification
from tests.support.site import eventually


def claim_check(bucket, key, version):
    fields = {"document_id": "policy", "version": version, "document_title": "Policy"}
    place = {"source_format": "md", "s3_bucket": bucket.name, "s3_raw_key": key}
    return json.dumps(fields | place | {"tenant_id": "default", "allowed_roles": ["legal"]})


def test_sqs_events_in_any_order_leave_the_index_equal_to_the_bucket(site, watching, bucket, sqs):
    queue, key = SqsQueue(sqs), "é a+b 100%.md"
    site.with_settings(poll_seconds=3600)
    bucket.put("first.md", "An aardvark was listed.")
    with watching(bucket.uri, queues=[queue.url]) as report:
        eventually(lambda: site.found("aardvark"))
        bucket.put(key, "A badger was announced.")
        bucket.delete("first.md")
        late_removal = notification(bucket.name, key, "ObjectRemoved:Delete")
        queue.send("junk", notification("elsewhere", key), '{"Event": "s3:TestEvent"}')
        queue.send(late_removal, late_removal, notification(bucket.name, "first.md"))
        eventually(lambda: site.found("badger") == [key] and not site.found("aardvark"))
        eventually(lambda: (queue.size(), queue.size(queue.dead_url)) == (0, 2))
    assert report.result().indexed == 2


def test_a_message_stays_in_its_queue_until_the_ledger_has_it(site, bucket, sqs):
    queue = SqsQueue(sqs, receipts=100)
    site.with_settings(sources=[{"uri": bucket.uri, "claim_checks": True}])
    bucket.put("one", "An aardvark.")
    queue.send(claim_check(bucket, "one", 1), "junk")
    site.documents()
    site.sql("ALTER TABLE docmill.documents ADD CONSTRAINT closed CHECK (false)")
    with pytest.raises(Refused, match="Postgres refused"):
        site.mill.watch(queues=[queue.url], drain=True)
    assert queue.size() == 2
    site.sql("ALTER TABLE docmill.documents DROP CONSTRAINT closed")
    report = site.mill.watch(queues=[queue.url], drain=True)
    assert (report.indexed, queue.size()) == (1, 1)


def test_rabbitmq_carries_claim_checks_in_and_results_out(site, bucket, rabbitmq):
    site.with_settings(sources=[{"uri": bucket.uri, "claim_checks": True}])
    bucket.put("old", "An aardvark.")
    bucket.put("new", "A badger.")
    url = f"{rabbitmq}?queue=in&exchange=out"
    assert site.mill.watch(queues=[url], drain=True).indexed == 0  # it declares the queues
    with pika.Connection(pika.URLParameters(rabbitmq)) as connection:
        channel = connection.channel()
        channel.exchange_declare("out", "topic", durable=True)
        channel.queue_declare("seen", durable=True)
        channel.queue_bind("seen", "out", "#")
        for body in "junk", claim_check(bucket, "new", 2), claim_check(bucket, "old", 1):
            channel.basic_publish("", "in", body)
        report = site.mill.watch(queues=[url], drain=True)

        def emptied(queue):
            return list(iter(lambda: channel.basic_get(queue, auto_ack=True), (None,) * 3))

        assert (report.indexed, report.acknowledged, report.refused) == (1, 2, 1)
        assert (emptied("in"), [body for *_, body in emptied("in.dead")]) == ([], [b"junk"])
        *progress, (method, _, body) = emptied("seen")
    assert {each.routing_key.partition(".")[0] for each, *_ in progress} == {"progress"}
    assert method.routing_key == "result.indexed"
    assert json.loads(body).items() >= {"document_id": "policy", "version": 2}.items()
    assert site.found("badger", roles=["legal"])
    assert not site.found("badger")
    assert not site.found("aardvark", roles=["legal"])


def test_a_wrong_or_dead_queue_is_named_without_its_password(site):
    [port] = free_ports(1)
    for scheme, error in ("ftp", UsageError), ("amqp", Outage):
        with pytest.raises(error) as raised:
            site.mill.watch(
                site.folder, queues=[f"{scheme}://u:secret@127.0.0.1:{port}"], drain=True
            )
        assert "secret" not in str(raised.value)
