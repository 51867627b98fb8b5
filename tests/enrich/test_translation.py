import pytest

from docmill.blocks import Block
from docmill.embed.tokens import Tokenizer
from docmill.enrich import translation
from docmill.errors import PassingFault
from docmill.extract.budget import Budget


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Die Kündigungsfrist beträgt drei Monate zum Quartalsende.", "de"),
        ("LE FOURNISSEUR LIVRE LES MARCHANDISES DANS LES TRENTE JOURS.", "fr"),
        ("供应商应在三十天内交付货物。", "zh"),
        ("The supplier, Müller GmbH of Köln, delivers within thirty days.", None),
        ("2021 | 1,577.3 | (12.0)% | $ 40\n" * 20, None),
        ("https://example.org/de/kuendigung_und_fristen info@example.org", None),
    ],
)
def test_only_what_is_clearly_another_language_is_chosen(text, language):
    assert translation.language_of(text) == language


@pytest.mark.parametrize("reply", ['{"1": "One."}', '{"1": "One.", "2": ""}', "One. Two."])
def test_a_partial_translation_is_never_taken_for_a_whole_one(reply):
    with pytest.raises(PassingFault):
        translation.read_reply(["Eins.", "Zwei."], reply)


def test_a_long_translation_fits_the_embedder_and_is_whole_in_the_payload():
    block = Block(
        type="prose", text="Kurz.", embedded_text="", heading_path=["Frist"], section=0, boxes=[]
    )
    english = "The notice, " * 100 + "ends."
    budget = Budget(Tokenizer.estimating(50), 400, condensed=True)
    translation.apply(block, "de", {"Frist": "Period", "Kurz.": english}, budget)
    assert (block.text, block.payload["translation"]) == ("Kurz.", f"Period\n{english}")
    assert block.embedded_text.startswith("Period notice notice")
    assert budget.size(block.embedded_text) <= 50
