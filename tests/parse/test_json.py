import json

from tests.support.office import outline, parsed


def test_each_property_is_a_section_and_numbers_keep_their_spelling():
    text = '{"price": 1.50, "maker": {"id": 1e3, "site": {"open": true}, "id": null}}'
    assert outline(parsed(text, ".json")) == [
        ("heading", 1, "price"),
        ("paragraph", 0, "price: 1.50"),
        ("heading", 1, "maker"),
        ("paragraph", 0, "id: 1e3"),
        ("paragraph", 0, "site.open: true"),
        ("paragraph", 0, "id: null"),
    ]


def test_a_schemas_properties_each_have_a_section():
    inner = {"properties": {"city": {"type": "string"}}, "type": "object"}
    assert outline(parsed(json.dumps({"properties": {"address": inner}}), ".json")) == [
        ("heading", 1, "properties"),
        ("heading", 2, "address"),
        ("paragraph", 0, "type: object"),
        ("heading", 3, "properties"),
        ("heading", 4, "city"),
        ("paragraph", 0, "type: string"),
    ]


def test_a_record_is_one_paragraph():
    records = [{"id": n, "tags": ["a", "b"]} for n in range(500)]
    expected = [("paragraph", 0, f"id: {n}\ntags: a, b") for n in range(500)]
    assert outline(parsed(json.dumps(records), ".json")) == expected


def test_a_look_up_table_is_not_cut_into_crumbs():
    document = parsed(json.dumps({f"key{n}": "word" for n in range(500)}), ".json")
    assert [element.kind for element in document.elements] == ["paragraph"] * 500


def test_emoji_are_not_taken_for_a_code_page():
    text = '{"name":"Mira 👩‍🔬 ✅","items":[{"id":1,"price":2.50}]}'
    assert parsed(text, ".json").elements[1].text == "name: Mira 👩‍🔬 ✅"
