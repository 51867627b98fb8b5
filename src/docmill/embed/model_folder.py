"""What a local model's files say: which graph to run, how to pool, prefix and cut."""

import contextlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docmill.embed import hub
from docmill.errors import Refused, UsageError

# Best first. The order is the same on every CPU, so that one name means one set of weights.
_GRAPHS = [
    f"{folder}model{variant}.onnx"
    for variant in ("_quantized", "_int8", "_qint8_avx512_vnni", "_quint8_avx2", "")
    for folder in ("onnx/", "")
]
_POOLING = "1_Pooling/config.json"
_SENTENCE_CONFIGS = {
    _POOLING,
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
}
_MODEL_CONFIGS = {"config.json", "tokenizer.json", "tokenizer_config.json"}
_POOLING_FLAGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
# Mean-pooled models whose exports lost their length, known here so that a folder is right too.
_TRAINED_LENGTHS = {"sentence-transformers/all-MiniLM-L6-v2": 256}
_USUAL_LENGTH = 512
# These were trained with prefixes that only their model cards mention.
_E5_FAMILY = re.compile(r"\be5-(small|base|large)\b(?!-instruct)", re.IGNORECASE)


@dataclass(frozen=True)
class ModelFolder:
    graph: Path
    tokenizer: Path
    pooling: str
    has_dense_layer: bool
    query_prefix: str
    passage_prefix: str
    trained_length: int
    longest_length: int | None


def open_model(name: str, home: Path) -> ModelFolder:
    place = hub.locate(name)
    folder = place if isinstance(place, Path) else hub.stored(place, home / "models", _download)
    if not folder.is_dir():
        raise UsageError(f"There is no model folder at {folder}.")
    config = _read(folder / "config.json")
    origin = config.get("_name_or_path", "")
    query_prefix, passage_prefix = _prefixes(folder, f"{folder.name} {origin}")
    stated = (
        config.get("max_position_embeddings"),
        _read(folder / "tokenizer_config.json").get("model_max_length"),
    )
    # transformers writes 1e30 for "no limit known".
    longest = min((int(length) for length in stated if length and length < 1e9), default=None)
    trained = _read(folder / "sentence_bert_config.json").get("max_seq_length")
    modules = _read(folder / "modules.json")
    return ModelFolder(
        graph=folder / _best_graph(name, [each for each in _GRAPHS if (folder / each).is_file()]),
        tokenizer=folder / "tokenizer.json",
        pooling=_pooling(_read(folder / _POOLING)),
        has_dense_layer=any(module["type"].endswith(".Dense") for module in modules),
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
        trained_length=trained or _TRAINED_LENGTHS.get(origin) or longest or _USUAL_LENGTH,
        longest_length=longest,
    )


def _download(repository: str, folder: Path) -> None:
    def needed(files: list[str]) -> list[str]:
        graph = _best_graph(repository, files)
        configs = _MODEL_CONFIGS | _SENTENCE_CONFIGS
        # Large graphs keep their weights beside them, as model.onnx_data.
        return [file for file in files if file in configs or file.startswith(graph)]

    hub.download(repository, folder, needed)
    # ONNX exports often drop the pooling and length, but name the model they were made from.
    origin = _read(folder / "config.json").get("_name_or_path", "")
    described = (folder / _POOLING).exists() or origin in _TRAINED_LENGTHS
    if not described and hub.is_repository(origin):
        with contextlib.suppress(Refused):
            hub.download(origin, folder, _SENTENCE_CONFIGS.intersection)


def _best_graph(name: str, files: Collection[str]) -> str:
    for graph in _GRAPHS:
        if graph in files:
            return graph
    raise UsageError(f"{name} has no model.onnx or onnx/model.onnx. Name an ONNX export of it.")


def _pooling(config: dict[str, Any]) -> str:
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = [flag.removeprefix("pooling_mode_") for flag in flags]
    flagged = "+".join(_POOLING_FLAGS.get(mode, mode) for mode in modes)
    return str(config.get("pooling_mode") or flagged or "mean")


def _prefixes(folder: Path, names: str) -> tuple[str, str]:
    prompts = _read(folder / "config_sentence_transformers.json").get("prompts") or {}
    query = prompts.get("query") or ""
    passage = prompts.get("document") or prompts.get("passage") or ""
    if not (query or passage) and _E5_FAMILY.search(names):
        return "query: ", "passage: "
    return query, passage


def _read(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the model's {file}: {error}") from None
