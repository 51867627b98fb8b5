"""A question, from search to a cited answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from docmill.answer import compose, evidence, threshold
from docmill.answer.following import follow
from docmill.answer.passages import Passage, gather
from docmill.answer.results import Answer
from docmill.chat import chat_model
from docmill.chat.base import ChatModel
from docmill.errors import DocumentFault, PassingFault, SystemFault
from docmill.results import Hit, SearchResult
from docmill.runtime import Runtime
from docmill.search.query import search
from docmill.search.request import Query

DECLINED = "no relevant documents found"


def ask(runtime: Runtime, query: Query, on_text: Callable[[str], None] = lambda _: None) -> Answer:
    name = runtime.settings.chat_model
    model = chat_model(runtime, name) if name else None
    result = search(runtime, replace(query, neighbours=1))
    needed = threshold.current(runtime, query.tenant)
    return answer_from(result, needed, model, on_text, follow(runtime, query, result.hits))


def answer_from(
    result: SearchResult,
    needed: float | None,
    model: ChatModel | None,
    on_text: Callable[[str], None],
    followed: Sequence[Hit] = (),
) -> Answer:
    """`followed` are the targets of the hits' references. They count for nothing as evidence."""
    draft = compose.Draft(on_text)
    warnings = [result.warning] if result.warning else []
    passages = gather(result.hits) if evidence.suffices(result, needed) else []
    if model and passages:
        try:
            compose.write(draft, model, result.query, [*passages, *_beyond(passages, followed)])
        except (SystemFault, PassingFault, DocumentFault) as fault:
            outcome = "The answer is cut short." if draft.text else "Quoting the passages instead."
            warnings.append(f"{fault} {outcome}")
        else:
            if draft.text and draft.dropped:
                warnings.append(
                    f"Sentences left out, as no passage supports them: {draft.dropped}."
                )
            elif not (draft.text or draft.abstained):
                warnings.append("No passage supports what the chat model wrote. Quoting instead.")
    written = bool(draft.text)
    if not (written or draft.abstained):
        quoted = passages[: compose.QUOTED_PASSAGES]
        compose.quote(draft, result.query, quoted)
        compose.quote(draft, result.query, _beyond(quoted, followed))
    if marks := "".join(f"[{c.number}]" for c in draft.citations if c.written_by):
        warnings.append(f"Not the document's words, but a model's account of a picture: {marks}")
    if not draft.citations:
        draft.add(DECLINED)
    return Answer(
        answered=bool(draft.citations),
        answer=draft.text,
        citations=draft.citations,
        kind="written" if written else "quoted" if draft.citations else "declined",
        strength=evidence.strength(result),
        dropped=draft.dropped,
        warnings=warnings,
    )


def _beyond(passages: Sequence[Passage], followed: Sequence[Hit]) -> list[Passage]:
    held = {block.id for passage in passages for block in passage}
    return [[block] for block in followed if passages and block.id not in held]
