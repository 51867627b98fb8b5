"""Grouping texts into requests."""

from collections.abc import Sequence

from docmill.embed.base import Limits

# Below this a request's overhead outweighs what sending it in parallel gains.
_WORTHWHILE_TOKENS = 60_000


def batches(tokens: Sequence[int], limits: Limits) -> list[list[int]]:
    """Indices of texts, in order, spread over the allowed requests and within the limits.

    A text that alone is over the token limit travels alone.
    """
    fair_share = max(sum(tokens) / limits.concurrency, _WORTHWHILE_TOKENS)
    groups: list[list[int]] = []
    load = 0
    for index, size in enumerate(tokens):
        if (
            not groups
            or len(groups[-1]) == limits.texts
            or load + size > limits.tokens
            or load >= fair_share
        ):
            groups.append([])
            load = 0
        groups[-1].append(index)
        load += size
    return groups
