import hashlib
import pickle
import random

import pytest

from docmill.errors import DocumentFault, Outage, Refused, TooLarge, UsageError
from docmill.storage import objects
from docmill.storage.store import Store
from tests.support.processes import free_ports

KEYS = ["a b+c%20d.md", "é/ü?#&=.md", "100%.md", "deep/er/{x}[1].md"]


@pytest.fixture(params=["tmp_path", "bucket", "container"])
def store(request):
    place = request.getfixturevalue(request.param)
    return Store(objects.prefix_of(getattr(place, "uri", f"{place}/") + "my store"))


def test_what_is_written_can_be_read_listed_and_deleted(store):
    assert list(store.list()) == []
    for key in KEYS:
        assert not store.exists(key)
        store.write(key, key.encode())
    store = pickle.loads(pickle.dumps(store))
    assert [store.read(key).decode() for key in KEYS] == KEYS
    assert sorted(key for key, age in store.list() if -2 < age < 60) == sorted(KEYS)
    assert set(objects.list_source(store.uri).files) == set(map(store.uri_of, KEYS))
    assert objects.display_name(store.uri_of(KEYS[0])) == KEYS[0]
    store.delete(*KEYS[1:], "never-written")
    assert [key for key in KEYS if store.exists(key)] == KEYS[:1]


def test_a_prefix_ends_at_a_slash_and_hidden_files_are_no_documents(store):
    for key in ["docs/a.md", "docs-old/b.md", "docs/.git/c.md", "docs/~$d.docx", "docs/own/e.md"]:
        store.write(key, b"text")
    listing = objects.list_source(store.uri_of("docs/"), (store.uri_of("docs/own/"),))
    assert list(listing.files) == [store.uri_of("docs/a.md")]
    assert [key for key, _ in store.list("doc")] == []


def test_a_listing_agrees_with_a_look_and_shows_a_change(store):
    uri = store.uri_of("a.md")
    store.write("a.md", b"one")
    before = objects.list_source(store.uri).files[uri]
    assert objects.head(uri)[:2] == before[:2]
    store.write("a.md", b"two")
    assert objects.head(uri).fingerprint != before.fingerprint


def test_a_large_upload_is_read_back_by_its_uri(store, tmp_path):
    data = random.Random(0).randbytes(9 * 2**20)
    (tmp_path / "upload").write_bytes(data)
    with (tmp_path / "upload").open("rb") as file:
        store.put_file("big.PDF", file)
    uri = store.uri_of("big.PDF")
    assert (objects.read(uri, 10), objects.suffix_of(uri)) == (data, ".pdf")
    assert objects.sha256(uri, 10) == hashlib.sha256(data).hexdigest()
    with pytest.raises(TooLarge):
        objects.read(uri, 8)


def test_a_missing_object_is_a_documents_fault_only_in_a_source(store):
    with pytest.raises(DocumentFault, match="cannot be read"):
        objects.read(store.uri_of("gone.md"), 1)
    with pytest.raises(Outage):
        store.read("gone.md")


def test_a_failing_service_is_never_a_documents_fault(bucket, container, monkeypatch):
    for uri in "s3://no-such-bucket/a.md", "az://no-such-container/a.md":
        with pytest.raises(Outage):
            objects.read(uri, 1)
    uri = bucket.put("a.md", "Text.")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(Refused):
        objects.read(uri, 1)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    with pytest.raises(Outage):
        objects.sha256(uri, 1)


@pytest.mark.parametrize("place", ["gs://bucket/a", "s3://", "s3:///a", "s3://a b/c"])
def test_an_address_that_names_no_bucket(place):
    with pytest.raises(UsageError):
        objects.prefix_of(place)
