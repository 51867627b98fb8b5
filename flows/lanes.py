"""Working on several groups at once."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextvars import copy_context

from docmill.pipeline.blame import R

# More groups than cores are under way, so that one parses while another embeds.
SPARE_LANES = 2


def in_lanes(run: R, lane: Callable[[R], None]) -> None:
    """The first error stops every lane."""
    count = run.settings.workers + SPARE_LANES
    with ThreadPoolExecutor(count, "docmill-lane") as threads:
        lanes = [threads.submit(copy_context().run, lane, run) for _ in range(count)]
        try:
            for ended in wait(lanes, return_when=FIRST_EXCEPTION).done:
                ended.result()
        except BaseException:
            run.stop()
            raise
