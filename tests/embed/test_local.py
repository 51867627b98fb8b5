import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import tokenizers
from onnx import TensorProto, helper, numpy_helper

from docmill.embed import DEFAULT_EMBEDDER, canonical_name, hub, load_embedder
from docmill.errors import Outage, UsageError
from docmill.settings import Settings

WORDS = ["[UNK]", "[CLS]", "[SEP]", "a", "cat", "dog", "query", "passage", ":"]
POOLING = "1_Pooling/config.json"


@pytest.fixture
def one_hot(tmp_path):
    """Loads a model whose state for a token is that token's own axis."""

    def load(configs=None, name="model", dimensions=None, **settings):
        folder = tmp_path / name
        (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
        graph = helper.make_graph(
            [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
            "one_hot",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
            [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, None, len(WORDS)])],
            [numpy_helper.from_array(np.eye(len(WORDS), dtype=np.float32), "table")],
        )
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        onnx.save(model, folder / "model.onnx")
        vocabulary = {word: index for index, word in enumerate(WORDS)}
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        frame = [{"ids": [1]}, {"seq": "A"}, {"ids": [2]}]
        tokenizer.post_processor = tokenizers.processors.TemplateProcessing(frame)
        tokenizer.save(folder / "tokenizer.json")
        for file, config in (configs or {}).items():
            (folder / file).write_text(json.dumps(config))
        return load_embedder(f"local:{folder}", dimensions, Settings(home=tmp_path, **settings))

    return load


@pytest.fixture(scope="module")
def minilm_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def minilm(minilm_home):
    return load_embedder(DEFAULT_EMBEDDER, None, Settings(home=minilm_home))


def words_read(embedder, text, query=False):
    return {WORDS[axis] for axis in np.flatnonzero(embedder.embed([text], query=query)[0])}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, {"[CLS]", "cat", "[SEP]"}),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {"[CLS]"}),
        ({"pooling_mode_lasttoken": True}, {"[SEP]"}),
        ({"pooling_mode": "cls"}, {"[CLS]"}),
    ],
)
def test_the_models_own_pooling_is_used(one_hot, config, expected):
    assert words_read(one_hot({POOLING: config}), "cat") == expected


@pytest.mark.parametrize(
    "configs",
    [
        {POOLING: {"pooling_mode_weightedmean_tokens": True}},
        {"modules.json": [{"type": "sentence_transformers.models.Dense"}]},
    ],
)
def test_a_model_that_would_run_wrongly_is_refused(one_hot, configs):
    with pytest.raises(UsageError, match="it needs"):
        one_hot(configs).embed(["cat"])


def test_e5_gets_its_prefixes_and_a_smaller_window(one_hot):
    embedder = one_hot(name="e5-small-v2")
    assert embedder.tokenizer.window == 512 - 4
    assert "passage" in words_read(embedder, "cat")
    assert words_read(embedder, "cat", query=True) == {"[CLS]", "query", ":", "cat", "[SEP]"}


def test_prompts_come_from_the_config(one_hot):
    embedder = one_hot({"config_sentence_transformers.json": {"prompts": {"query": "dog "}}})
    assert "dog" in words_read(embedder, "cat", query=True)
    assert "dog" not in words_read(embedder, "cat")


def test_a_long_query_is_cut_but_a_long_passage_is_read_to_its_end(one_hot):
    embedder = one_hot({"sentence_bert_config.json": {"max_seq_length": 32}})
    assert "dog" in words_read(embedder, "cat " * 29 + "dog", query=True)
    assert "dog" not in words_read(embedder, "cat " * 30 + "dog", query=True)
    assert "dog" in words_read(embedder, "cat " * 100 + "dog")


def test_settings_cannot_exceed_the_model(one_hot):
    configs = {"config.json": {"max_position_embeddings": 64}}
    assert one_hot(configs, embedder_max_tokens=40).tokenizer.window == 38
    assert one_hot(dimensions=5).embed(["cat"]).shape == (1, 5)
    with pytest.raises(UsageError, match="takes 64"):
        one_hot(configs, embedder_max_tokens=65)
    with pytest.raises(UsageError, match="the model has 9"):
        one_hot(dimensions=10).embed(["cat"])


def test_minilm_finds_meaning_whatever_shares_the_batch(minilm):
    texts = ["Revenue rose by a tenth.", "The cat slept.", "Sales grew ten percent."]
    vectors = minilm.embed(texts)
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert vectors[0] @ vectors[2] > 0.5 > vectors[0] @ vectors[1]
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(vectors, list(pool.map(lambda t: minilm.embed([t])[0], texts)))


def test_minilms_tokenizer_travels_and_neither_pads_nor_cuts(minilm):
    tokenizer = pickle.loads(pickle.dumps(minilm.tokenizer))
    assert tokenizer.window == 254
    assert tokenizer.count(["", "cat", "cat " * 600, "[SEP]"]) == [0, 1, 600, 3]


def test_heavy_imports_wait_until_they_are_needed(minilm, minilm_home):
    script = f"""
import sys, docmill.embed as embed
assert "numpy" not in sys.modules
from docmill.settings import Settings
embedder = embed.load_embedder(embed.DEFAULT_EMBEDDER, None, Settings(home={str(minilm_home)!r}))
assert "onnxruntime" not in sys.modules
embedder.embed(["cat"])
assert not {{"huggingface_hub", "openai", "prefect"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_download_happens_once_and_a_broken_one_leaves_no_model(tmp_path):
    fills = []

    def broken(_, folder):
        (folder / "half").touch()
        raise Outage("cut off")

    def fill(name, folder):
        fills.append(name)
        (folder / "whole").touch()

    with pytest.raises(Outage):
        hub.stored("some/model", tmp_path, broken)
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(lambda _: hub.stored("some/model", tmp_path, fill), range(4)))
    assert fills == ["some/model"]
    assert [file.name for file in folder.iterdir()] == ["whole"]


def test_names_have_one_spelling(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    assert canonical_name("local:mine") == canonical_name("local:./mine/")
    assert canonical_name("local:mine") == f"local:{tmp_path.resolve()}/mine"
    assert canonical_name("OpenAI: nomic-embed-text:latest") == "openai:nomic-embed-text:latest"
    assert canonical_name(DEFAULT_EMBEDDER) == DEFAULT_EMBEDDER


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("text-embedding-3-small", "openai:NAME"),
        ("openai:", "openai:NAME"),
        ("local:MiniLM", "OWNER/MODEL"),
        ("local:./missing", "no model folder"),
        ("local:.", "no model.onnx"),
    ],
)
def test_a_wrong_name_says_what_is_accepted(tmp_path, monkeypatch, name, advice):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=advice):
        load_embedder(name, None, Settings(home=tmp_path))
