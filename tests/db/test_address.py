import pytest

from docmill.db.connection import Database
from docmill.errors import Refused


def test_a_malformed_address_is_named_but_not_quoted():
    with pytest.raises(Refused, match="DOCMILL_DATABASE_URL") as caught:
        Database(lambda: "me:s3cret@host/db").connection().__enter__()
    assert "s3cret" not in str(caught.value)
