"""Programs from conda-forge, installed into the home."""

import json
import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from docmill.errors import Outage, Refused
from docmill.local.home import locked, read, write

log = logging.getLogger("docmill")

# Conda binaries have room for a prefix of this many bytes.
LONGEST_PREFIX = 255


def ensure(home: Path, name: str, specs: Sequence[str]) -> Path:
    """The prefix of an environment that holds these packages, installed if need be.

    Run its programs from a folder two levels below the home: a prefix that is too long to patch
    into them is patched in as a path relative to such a folder.
    """
    prefix = home / "programs" / name
    # Written last, so a half-installed environment has none. It names the prefix because
    # that is patched into the binaries, and a moved home needs new ones.
    receipt = prefix / "docmill-receipt.json"
    wanted = json.dumps({"prefix": str(prefix), "specs": sorted(specs)})
    with locked(home, f"install-{name}"):
        if read(receipt) != wanted:
            log.info("Installing %s...", name.capitalize())
            receipt.unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            _install(prefix, specs, home / "cache" / "conda")
            write(receipt, wanted)
    return prefix


def fits(prefix: Path) -> bool:
    return len(os.fsencode(prefix)) <= LONGEST_PREFIX


def _install(prefix: Path, specs: Sequence[str], cache: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler
    from rattler.exceptions import SolverError

    async def solve_and_link() -> None:
        client = rattler.Client.default_client()
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=cache / "repodata", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            prefix,
            cache_dir=cache / "packages",
            client=client,
            show_progress=False,
            execute_link_scripts=False,
            alternative_target_prefix=None if fits(prefix) else Path("../..", *prefix.parts[-2:]),
        )

    packages = ", ".join(specs)
    try:
        # In a thread, because the caller's may already run an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, solve_and_link()).result()
    except SolverError as error:
        raise Refused(f"conda-forge has no {packages} for this machine: {error}") from error
    except Exception as error:  # rattler's errors share no base class
        raise Outage(
            f"Could not install {packages} from conda-forge into {prefix}: {error}. "
            "Check the network (HTTPS_PROXY, SSL_CERT_FILE) and free disk space, then run again."
        ) from error
