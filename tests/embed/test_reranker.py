import json

import onnx
import pytest
import tokenizers

from docmill.embed.reranker import load_reranker
from docmill.errors import UsageError
from docmill.settings import Settings

VOCABULARY = {"[UNK]": 50, "[SEP]": 0, "cat": 1, "dog": 10}
SUM = "ReduceSum <keepdims = 1>"


@pytest.fixture
def adder(tmp_path):
    """Loads a model that scores a pair by adding up the ids of its second text."""

    def load(last_step=SUM):
        model = onnx.parser.parse_model(
            f"""<ir_version: 8, opset_import: ["" : 17]>
            adder (int64[1, N] input_ids, int64[1, N] token_type_ids) => (float[1, M] logits) {{
                second = Mul(input_ids, token_type_ids)
                numbers = Cast <to = 1> (second)
                logits = {last_step} (numbers)
            }}"""
        )
        onnx.save(model, tmp_path / "model.onnx")
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(VOCABULARY))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        single = [{"seq": "A"}, {"ids": [0]}]
        pair = [*single, {"seq": "B", "type_id": 1}]
        tokenizer.post_processor = tokenizers.processors.TemplateProcessing(single, pair)
        tokenizer.save(tmp_path / "tokenizer.json")
        (tmp_path / "config.json").write_text(json.dumps({"max_position_embeddings": 9}))
        return load_reranker(f"local:{tmp_path}", Settings(home=tmp_path))

    return load


def test_each_text_is_read_as_the_second_of_a_pair(adder):
    assert adder().scores("dog", ["cat cat", "dog cat", ""]) == [2, 11, 0]
    assert adder().scores("dog", []) == []


def test_the_longer_of_a_pair_is_cut_to_fit(adder):
    assert adder().scores("dog", ["cat " * 99]) == [7]
    assert adder().scores("dog " * 99, ["cat cat"]) == [2]


def test_what_is_no_reranker_is_refused(adder, tmp_path):
    with pytest.raises(UsageError, match="one score"):
        adder("Identity")
    with pytest.raises(UsageError, match="local:NAME"):
        load_reranker("openai:anything", Settings(home=tmp_path))
