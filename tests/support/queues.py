"""Real queue servers on loopback: moto's for SQS, and RabbitMQ."""

import json
import os
import secrets
import sys
from urllib.parse import quote_plus

import boto3
import pytest

from docmill.local import conda
from tests.support.processes import free_ports, serving


def notification(bucket, key, name="ObjectCreated:Put"):
    subject = {"bucket": {"name": bucket}, "object": {"key": quote_plus(key, safe="/")}}
    return json.dumps({"Records": [{"eventSource": "aws:s3", "eventName": name, "s3": subject}]})


@pytest.fixture(scope="session")
def sqs(tmp_path_factory):
    [port] = free_ports(1)
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with serving(command, port, tmp_path_factory.mktemp("moto") / "log") as url:
        keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
        yield boto3.client("sqs", "us-east-1", endpoint_url=url, **keys)


class SqsQueue:
    """Its messages come back after a second, and are dead letters after `receipts` receipts."""

    def __init__(self, client, receipts=2):
        self.client, name = client, secrets.token_hex(6)
        self.dead_url = client.create_queue(QueueName=f"{name}-dead")["QueueUrl"]
        target = self._attributes(self.dead_url)["QueueArn"]
        policy = json.dumps({"deadLetterTargetArn": target, "maxReceiveCount": receipts})
        attributes = {"RedrivePolicy": policy, "VisibilityTimeout": "1"}
        self.url = client.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]

    def send(self, *bodies):
        for body in bodies:
            self.client.send_message(QueueUrl=self.url, MessageBody=body)

    def size(self, url=None):
        counts = self._attributes(url or self.url)
        return sum(int(counts[f"ApproximateNumberOfMessages{s}"]) for s in ("", "NotVisible"))

    def _attributes(self, url):
        return self.client.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]


@pytest.fixture(scope="session")
def rabbitmq(shared_home, tmp_path_factory):
    """The broker's URL."""
    prefix = conda.ensure(shared_home, "rabbitmq", ["rabbitmq-server>=4"])
    folder = tmp_path_factory.mktemp("rabbitmq")
    port, peer_port, epmd_port = free_ports(3)
    (folder / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{port}\n")
    (folder / "plugins").write_text("[].")
    env = {
        "PATH": f"{prefix / 'bin'}:{os.defpath}",
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(epmd_port),
        "ERL_FLAGS": "-kernel inet_dist_use_interface {127,0,0,1}",
        "RABBITMQ_NODENAME": "docmill@localhost",
        "RABBITMQ_DIST_PORT": str(peer_port),
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_LOG_BASE": str(folder),
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none",
    }
    broker = [prefix / "lib/rabbitmq/sbin/rabbitmq-server"]
    # Left to itself, Erlang would start an epmd that outlives the tests.
    with (
        serving([prefix / "bin/epmd"], epmd_port, folder / "epmd.log", env),
        serving(broker, port, folder / "broker.log", env),
    ):
        yield f"amqp://guest:guest@127.0.0.1:{port}/%2F"
