"""The stage in which a chat model writes each topic, and a summary of each document."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from docmill.blocks import BLOCK_LIST, DERIVED_VERSION, Block
from docmill.db.generations import Superseded
from docmill.digest import text_hash
from docmill.embed.condense import condense
from docmill.enrich import summaries
from docmill.enrich.derived import derived_block
from docmill.errors import DocmillError
from docmill.pipeline import embedding
from docmill.pipeline.enrichment.asking import ask
from docmill.pipeline.run import Job, Run, Verdict, Verdicts
from docmill.pipeline.work import read_blocks, read_ir
from docmill.render import to_text

CALLS_AT_ONCE = 8
# Far more than a summary takes, since a reasoning model spends them on thought too.
REPLY_TOKENS = 2_000


def summaries_key(run: Run, job: Job) -> str:
    return job.enriched_key("summaries", DERIVED_VERSION, run.settings.summary_model)


def summarize(run: Run, jobs: Sequence[Job]) -> Verdicts:
    """After a fault a document keeps its quoted topics, and the replies so far stay paid for."""
    if not (model := run.settings.summary_model):
        return {}

    def write(instructions: str, messages: Sequence[str]) -> list[str]:
        return list(calls.map(lambda m: ask(run, model, instructions, m, REPLY_TOKENS), messages))

    def summarize_one(job: Job) -> Verdict:
        key = summaries_key(run, job)
        try:
            blocks = read_blocks(run.store, key) if run.store.exists(key) else None
            if blocks is None:
                blocks = _written(run, job, write)
                run.store.write(key, BLOCK_LIST.dump_json(blocks))
            texts = [block.embedded_text for block in blocks if block.type == "derived"]
            embedding.ensure(run, job.target, {text_hash(text): text for text in texts})
        except DocmillError as fault:
            if isinstance(fault, Superseded) or run.stopping.is_set():
                raise
            return Verdict(flags=[{"kind": "summary_failed", "detail": str(fault)}])
        return Verdict(blocks=key)

    contents = {job.ir_key: job for job in jobs}
    with ThreadPoolExecutor(CALLS_AT_ONCE) as calls, ThreadPoolExecutor(CALLS_AT_ONCE) as threads:
        # An embedder's gate finds its server in the caller's context.
        done = [threads.submit(copy_context().run, summarize_one, j) for j in contents.values()]
        return {key: future.result() for key, future in zip(contents, done, strict=True)}


def _written(run: Run, job: Job, write: summaries.Write) -> list[Block]:
    """The summary is of the IR, so that another chunking or embedder asks for none of it again."""
    blocks, budget = read_blocks(run.store, job.blocks_key), job.target.budget
    own = [block for block in blocks if block.type != "derived"]
    if not own:
        return blocks
    topics = blocks[len(own) :]
    summary = summaries.of_document(to_text(read_ir(run.store, job.ir_key)), write)
    texts = summaries.of_topics([[own[at] for at in t.payload["sources"]] for t in topics], write)
    blocks.append(derived_block(blocks, summaries.sources_of(summary, own), "summary", "", ""))
    for block, text in zip(blocks[len(own) :], [*texts, summary], strict=True):
        block.text, block.payload["written"] = text, True
        block.embedded_text = budget.clip(
            condense(text) if budget.condensed else text, budget.tokens
        )
    return blocks
