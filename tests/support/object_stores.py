"""MinIO and Azurite on loopback, and a new bucket or container for each test."""

import base64
import os
import secrets
import shutil
import subprocess
from dataclasses import dataclass
from typing import Any

import pytest
from filelock import FileLock

from docmill.local import conda
from tests.support.processes import free_ports, serving

USER, PASSWORD = "docmill", "only-for-tests"
ACCOUNT_KEY = base64.b64encode(PASSWORD.encode()).decode()


@dataclass
class Bucket:
    name: str
    client: Any

    @property
    def uri(self):
        return f"s3://{self.name}/"

    def put(self, key, content, **metadata):
        self.client.put_object(Bucket=self.name, Key=key, Body=content, Metadata=metadata)
        return self.uri + key

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)
        return self.uri + key


class Container(Bucket):
    @property
    def uri(self):
        return f"az://{self.name}/"

    def put(self, key, content, **metadata):
        self.client.upload_blob(key, content, metadata=metadata, overwrite=True)
        return self.uri + key

    def delete(self, key):
        self.client.delete_blob(key)
        return self.uri + key


@pytest.fixture(scope="session")
def minio(shared_home, tmp_path_factory):
    """Its address."""
    program = conda.ensure(shared_home, "minio", ["minio-server"]) / "bin" / "minio"
    folder, [port] = tmp_path_factory.mktemp("minio"), free_ports(1)
    command = [program, "server", "data", "--address", f"127.0.0.1:{port}", "--certs-dir", "certs"]
    variables = {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD}
    variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    with serving(command, port, folder / "log", os.environ | variables) as url:
        yield url


@pytest.fixture
def bucket(minio, monkeypatch):
    import boto3

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    variables = {
        "AWS_ENDPOINT_URL": minio,
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    bucket = Bucket(f"test-{secrets.token_hex(6)}", boto3.Session().client("s3"))
    bucket.client.create_bucket(Bucket=bucket.name)  # retried while the server is starting
    return bucket


@pytest.fixture(scope="session")
def azurite(shared_home, tmp_path_factory):
    """Its connection string."""
    path = os.environ["PATH"]
    if not shutil.which("npm"):
        path = f"{conda.ensure(shared_home, 'node', ['nodejs 22.*']) / 'bin'}{os.pathsep}{path}"
    prefix = shared_home / "cache" / "azurite"  # which parallel processes share
    prefix.mkdir(parents=True, exist_ok=True)
    program = prefix / "node_modules" / ".bin" / "azurite-blob"
    with FileLock(prefix.with_suffix(".lock")):
        if not program.exists():
            quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
            command = ["npm", "install", "--prefix", prefix.resolve(), *quiet, "azurite@3"]
            subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
    folder, [port] = tmp_path_factory.mktemp("azurite"), free_ports(1)
    command = [program, "--blobHost", "127.0.0.1", "--blobPort", port, "--silent"]
    command += ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck"]
    variables = {"PATH": path, "AZURITE_ACCOUNTS": f"{USER}:{ACCOUNT_KEY}"}
    with serving(command, port, folder / "log", os.environ | variables) as url:
        yield f"AccountName={USER};AccountKey={ACCOUNT_KEY};BlobEndpoint={url}/{USER}"


@pytest.fixture
def container(azurite, monkeypatch):
    from azure.storage.blob import BlobServiceClient

    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", azurite)
    name = f"test-{secrets.token_hex(6)}"
    with BlobServiceClient.from_connection_string(azurite) as service:
        yield Container(name, service.create_container(name))
