from tests.support.server import service

__all__ = ["service"]
