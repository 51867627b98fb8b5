"""Checks on the IR and the blocks, as Great Expectations suites."""

CHECK_VERSION = 1
"""Part of the check's cache key: raise it whenever a built-in expectation changes."""
