"""A diagram's boxes and arrows as D2. A model names them; it never writes the source."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

MOST_NODES = 60
MOST_EDGES = 150
Label = Annotated[str, Field(max_length=200)]

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "$": r"\$"})


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Node(_Part):
    id: str
    label: Label


class _Edge(_Part):
    source: str = Field(alias="from")
    to: str
    label: Label | None = None
    directed: bool = True


class _Graph(_Part):
    nodes: list[_Node] = Field(min_length=2, max_length=MOST_NODES)
    edges: list[_Edge] = Field(min_length=1, max_length=MOST_EDGES)


def to_d2(graph: object) -> str | None:
    """None unless every node has a label and its own id, and every edge joins two of them."""
    try:
        parsed = _Graph.model_validate(graph)
    except ValidationError:
        return None
    # Keys of our own, as a model's could be D2's keywords.
    keys = {node.id: f"n{number}" for number, node in enumerate(parsed.nodes, 1) if node.label}
    ends = {end for edge in parsed.edges for end in (edge.source, edge.to)}
    if len(keys) < len(parsed.nodes) or not ends <= keys.keys():
        return None
    lines = [keys[node.id] + _labelled(node.label) for node in parsed.nodes]
    for edge in parsed.edges:
        arrow = "->" if edge.directed else "--"
        lines.append(f"{keys[edge.source]} {arrow} {keys[edge.to]}{_labelled(edge.label)}")
    return "\n".join(lines)


def _labelled(label: str | None) -> str:
    shown = "".join(character if character.isprintable() else " " for character in label or "")
    return f': "{" ".join(shown.split()).translate(_ESCAPES)}"' if shown else ""
