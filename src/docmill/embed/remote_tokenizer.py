"""Counting tokens for a model that runs elsewhere."""

from pathlib import Path

from docmill.embed import hub
from docmill.embed.tokens import Tokenizer
from docmill.errors import UsageError
from docmill.settings import Settings


def remote_tokenizer(settings: Settings, usual_tokens: int) -> Tokenizer:
    max_tokens = settings.embedder_max_tokens or usual_tokens
    if settings.tokenizer is None:
        return Tokenizer.estimating(max_tokens)
    place = hub.locate(settings.tokenizer)
    if not isinstance(place, Path):
        place = hub.stored(place, settings.home / "models" / "tokenizers", _download_tokenizer)
    return Tokenizer.from_file(place / "tokenizer.json" if place.is_dir() else place, max_tokens)


def _download_tokenizer(repository: str, folder: Path) -> None:
    hub.download(repository, folder, {"tokenizer.json"}.intersection)
    if not (folder / "tokenizer.json").exists():
        raise UsageError(f"{repository} has no tokenizer.json.")
