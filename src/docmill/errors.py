"""Every error docmill raises. Messages name the cause and never quote a document's text."""


class DocmillError(Exception):
    """The root of the tree."""


class UsageError(DocmillError):
    """A setting or an argument is wrong."""


class NotFound(UsageError):
    """No document has that name."""


class DocumentFault(DocmillError):
    """The document's own fault: it fails at once, and is not tried again until it changes."""


class Unsupported(DocumentFault):
    """No parser reads this kind of file."""


class Locked(DocumentFault):
    """The file needs a password."""


class Corrupt(DocumentFault):
    """The bytes are not a valid file of their format."""


class Empty(DocumentFault):
    """The file holds nothing to index."""


class TooLarge(DocumentFault):
    """The file is past one of the stated limits."""


class PassingFault(DocmillError):
    """A time-out, 5xx or crash that may not recur: three retries, then a dead letter."""


class SystemFault(DocmillError):
    """No document's fault: work waits or pauses, and no document's attempts are spent."""


class Outage(SystemFault):
    """A service cannot be reached just now."""


class Throttled(Outage):
    """A service asks for fewer requests, and may say for how many seconds."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(SystemFault):
    """A service says no, and waiting will not cure it: a bad key, no quota, an unknown model."""
