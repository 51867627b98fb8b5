"""Which source owns a file, and so what it is called and who may read it."""

from collections.abc import Container, Iterator, Mapping

from docmill.db.ledger import Roles
from docmill.storage import folder, objects


def enclosing(sources: Container[str], uri: str) -> Iterator[str]:
    """The sources that hold this URI, most specific first."""
    if uri in sources:
        yield uri
    end = len(uri) - 1
    while (end := uri.rfind("/", 0, end)) > 0:
        if uri[: end + 1] in sources:
            yield uri[: end + 1]


def place_of(sources: Container[str], uri: str) -> str:
    """A URI with the same enclosing sources. A folder's files share it, so answers can be kept."""
    return uri if uri in sources else uri[: uri.rfind("/") + 1]


class Sources:
    def __init__(self, roles: dict[str, Roles]) -> None:
        self._roles = roles
        self._standings: dict[str, tuple[str, Roles]] = {}

    @property
    def roles(self) -> Mapping[str, Roles]:
        """By URI. None follows the enclosing source, and an empty list means the whole tenant."""
        return self._roles

    def put(self, uri: str, roles: Roles) -> None:
        self._roles[uri] = roles
        self._standings.clear()

    def enclosing(self, uri: str) -> Iterator[str]:
        return enclosing(self._roles, uri)

    def standing(self, uri: str) -> tuple[str, Roles]:
        """The source that owns it, and who may read it."""
        place = place_of(self._roles, uri)
        if place not in self._standings:
            around = list(self.enclosing(place))
            stated = (self._roles[source] for source in around if self._roles[source] is not None)
            self._standings[place] = around[0], next(stated, None) or None
        return self._standings[place]

    def owner(self, uri: str) -> str:
        return self.standing(uri)[0]

    def name(self, uri: str) -> str:
        return objects.name_below(self.owner(uri), uri)

    def roles_of(self, uri: str) -> Roles:
        return self.standing(uri)[1]

    def vanished(self, open_too: bool) -> list[str]:
        """Restricted files and folders that are no longer at their path, or only as a link."""
        local = filter(objects.is_local, self.roles)
        chosen = (uri for uri in local if self.roles_of(uri) or (open_too and uri.endswith("/")))
        return [uri for uri in chosen if folder.present_uri(uri) != uri]
