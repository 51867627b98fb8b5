from tests.support.object_stores import azurite, bucket, container, minio  # noqa: F401
