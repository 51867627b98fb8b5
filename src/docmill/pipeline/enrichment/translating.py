"""The stage that translates other languages' blocks for search."""

from collections.abc import Sequence
from functools import partial

from docmill.blocks import BLOCK_LIST
from docmill.db import lineage
from docmill.enrich import translation
from docmill.enrich.translation import MEMORY, Memory
from docmill.extract.budget import Budget
from docmill.pipeline import work
from docmill.pipeline.enrichment.asking import ask
from docmill.pipeline.enrichment.enriching import attempt_all, beside, enrich_each
from docmill.pipeline.run import Job, Run, Verdict, Verdicts
from docmill.storage.store import Store

FAILED = "translation_failed"


def translate(run: Run, jobs: Sequence[Job]) -> Verdicts:
    return enrich_each(run, jobs, _translate, FAILED) if run.settings.translation_model else {}


def translated_key(run: Run, job: Job) -> str:
    """It exists only once nothing is left to try again."""
    return job.enriched_key(*_recipe(run))


def _translate(run: Run, job: Job) -> Verdict:
    key = translated_key(run, job)
    if run.store.exists(key):
        return {"blocks": key}
    languages, wanted = run.pool.run(None, _survey, run.store, job.blocks_key)
    memory = _recall(run, job, wanted) if wanted else {}
    batches = translation.batches(sentence for sentence in wanted if sentence not in memory)
    learnt, faults = attempt_all([partial(_ask, run, batch) for batch in batches])
    memory.update(pair for part in learnt for pair in part.items())
    if memory:
        run.store.write(beside(job.ir_key, *_recipe(run)), MEMORY.dump_json(memory))
    flags = []
    if faults:
        key = job.enriched_key(key, memory)
        missing = sum(sentence not in memory for sentence in wanted)
        detail = f"Sentences not translated: {missing} of {len(wanted)}. {faults[0]}"
        flags = [{"kind": FAILED, "detail": detail}]
    arguments = job.blocks_key, key, languages, memory, job.target.budget
    run.pool.run(None, _write_blocks, run.store, *arguments)
    return {"blocks": key, "flags": flags}


def _recall(run: Run, job: Job, wanted: Sequence[str]) -> Memory:
    """This content's translations, and of the live version's only those that an edit left."""
    with run.database.connection() as connection:
        live = lineage.live_ir_key(connection, job.claim.id)
    earlier = _memory(run, live) if live else {}
    return {s: earlier[s] for s in wanted if s in earlier} | _memory(run, job.ir_key)


def _memory(run: Run, ir_key: str) -> Memory:
    key = beside(ir_key, *_recipe(run))
    return MEMORY.validate_json(run.store.read(key)) if run.store.exists(key) else {}


def _ask(run: Run, batch: list[str]) -> Memory:
    read = partial(translation.read_reply, batch)
    question = translation.INSTRUCTIONS, translation.message(batch), translation.REPLY_TOKENS
    return read(ask(run, run.settings.translation_model or "", *question, check=read))


def _recipe(run: Run) -> tuple[object, ...]:
    return "translation", translation.TRANSLATION_VERSION, run.settings.translation_model


def _survey(store: Store, key: str) -> tuple[dict[int, str], list[str]]:
    blocks = work.read_blocks(store, key)
    languages = translation.foreign(blocks)
    sentences = (sentence for at in languages for sentence in translation.sentences(blocks[at]))
    return languages, list(dict.fromkeys(sentences))


def _write_blocks(
    store: Store, source: str, key: str, languages: dict[int, str], memory: Memory, budget: Budget
) -> None:
    blocks = work.read_blocks(store, source)
    for at, language in languages.items():
        translation.apply(blocks[at], language, memory, budget)
    store.write(key, BLOCK_LIST.dump_json(blocks))
