"""Finding a model: in a folder, or on the Hugging Face hub, downloaded once into the home."""

import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from docmill.errors import Outage, Refused, UsageError

log = logging.getLogger("docmill")

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def is_repository(name: str) -> bool:
    return _REPOSITORY.fullmatch(name) is not None


def locate(name: str) -> Path | str:
    """An absolute path, or the name of a hub repository."""
    path = Path(name).expanduser()
    if name.startswith(".") or path.is_absolute() or path.exists():
        return path.resolve()
    if not is_repository(name):
        raise UsageError(f"{name!r} is neither a path nor a hub name of the form OWNER/MODEL.")
    return name


def stored(repository: str, shelf: Path, fill: Callable[[str, Path], None]) -> Path:
    """The repository's folder on `shelf`. It appears whole, once `fill` has written it."""
    folder = shelf / repository.replace("/", "--")
    if folder.is_dir():
        return folder

    import shutil

    from filelock import FileLock

    shelf.mkdir(parents=True, exist_ok=True)
    with FileLock(shelf / f".{folder.name}.lock"):
        if not folder.is_dir():
            log.info("Downloading %s (first use only)", repository)
            partial = shelf / f".{folder.name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(repository, partial)
            partial.rename(folder)
    return folder


def download(repository: str, folder: Path, choose: Callable[[list[str]], Iterable[str]]) -> None:
    """Fetches the files that `choose` picks from the repository's listing."""
    import huggingface_hub
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            for name in choose(huggingface_hub.list_repo_files(repository)):
                huggingface_hub.hf_hub_download(repository, name, local_dir=folder)
    except UsageError:
        raise
    except Exception as error:  # The hub's client lets its transports' own errors through.
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise Refused(
                f"The model hub does not offer {repository}. "
                "Check the name; a private model needs HF_TOKEN."
            ) from error
        raise Outage(
            f"Cannot download {repository} ({type(error).__name__}). "
            "Check the network and the disk, or name a folder that holds the model."
        ) from error
