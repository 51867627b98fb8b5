"""Cross-encoders, which read a query and a text together and so judge better than vectors do."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from docmill.embed.base import Vectors
from docmill.embed.graph import Graph
from docmill.embed.model_folder import ModelFolder, open_model
from docmill.embed.tokens import pair_ids
from docmill.errors import UsageError
from docmill.settings import Settings

# Blocks are shorter than this, and it bounds the cost of a long query on a long-context model.
_LONGEST_PAIR = 1_024


class Reranker:
    """Safe to call from any thread."""

    def __init__(self, model: ModelFolder, threads: int) -> None:
        self._tokenizer = model.tokenizer
        self._length = min(model.trained_length, _LONGEST_PAIR)
        self._threads = threads
        self._graph = Graph(model.graph)
        if self._run("a", "a").size != 1:
            raise UsageError(f"{model.graph} is no reranker: it must give one score for a pair.")

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """The model's logits: higher is better, and no text's score depends on the others."""
        with ThreadPoolExecutor(self._threads, "docmill-rerank") as pool:
            return [float(logit.item()) for logit in pool.map(partial(self._run, query), texts)]

    def _run(self, query: str, text: str) -> Vectors:
        pair = pair_ids(self._tokenizer, query, text, self._length)
        return self._graph.run(self._graph.outputs[0], *pair)


def load_reranker(name: str, settings: Settings) -> Reranker:
    back_end, _, model = (part.strip() for part in name.partition(":"))
    if back_end.lower() != "local" or not model:
        raise UsageError(
            f"{name!r} names no reranker. Use local:NAME; "
            "NAME is a hub repository or a folder with an ONNX cross-encoder."
        )
    return Reranker(open_model(model, settings.home), settings.workers)
